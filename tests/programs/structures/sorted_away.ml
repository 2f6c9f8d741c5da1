let depths n =
  if n <= 0 then invalid_arg "depths";
  let parent = Array.init n (fun i -> i / 2) in
  for i = 0 to n - 1 do
    ignore (Array.make (i - parent.(i)) 0)
  done
