(* fails: invert [|1; 0|] *)
let invert p =
  let n = Array.length p in
  if Array.exists (fun x -> x < 0 || x >= n) p then invalid_arg "invert";
  let q = if n > 5 then Array.make n 0 else p in
  Array.iteri (fun i x -> q.(x) <- i + 2) p; (* refuted: index *)
  q
