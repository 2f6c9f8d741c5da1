let f r =
  if !r > 0 then
    List.iter (fun x -> print_int (x / !r)) [ 1; 2 ]
