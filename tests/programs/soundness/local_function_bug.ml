(* fails: f (ref 1) *)
let f r =
  if !r = 0 then invalid_arg "f";
  let share x = x / !r in (* refuted: divisor *)
  let first = share 10 in
  decr r;
  first + share 20
