let start g = [ g 1 ]

let f r =
  if !r = 0 then invalid_arg "f";
  let d = !r in
  let half = start (fun x y -> (x + y) / d) in
  r := 0;
  List.map (fun g -> g 1) half
