let corner n =
  if n <= 0 || n > 1000 then invalid_arg "corner";
  let rows = Array.init n (fun i -> Array.make (i + 1) 0) in
  for i = 0 to n - 1 do
    rows.(i).(i) <- 1
  done;
  rows.(n - 1).(n - 1)
