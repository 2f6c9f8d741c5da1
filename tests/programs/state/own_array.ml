(* Writes to a fresh array leave alone what was learnt of another of the same type. *)
let invert p =
  let n = Array.length p in
  if Array.exists (fun x -> x < 0 || x >= n) p then invalid_arg "invert";
  let q = Array.make n 0 in
  Array.iteri (fun i x -> q.(x) <- i) p;
  q
