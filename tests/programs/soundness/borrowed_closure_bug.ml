(* fails: f (ref 1) *)
let f r =
  if !r > 0 then
    List.iter (fun x -> print_int (x / !r); r := 0) [ 1; 2 ] (* refuted: divisor *)
