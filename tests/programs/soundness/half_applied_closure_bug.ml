(* fails: f (ref 1) *)
let start g = [ g 1 ]

let f r =
  if !r = 0 then invalid_arg "f";
  let half = start (fun x y -> (x + y) / !r) in (* refuted: divisor *)
  r := 0;
  List.map (fun g -> g 1) half
