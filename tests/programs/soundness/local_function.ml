let f r =
  if !r = 0 then invalid_arg "f";
  let share x = x / !r in
  let first = share 10 in
  first + share 20
