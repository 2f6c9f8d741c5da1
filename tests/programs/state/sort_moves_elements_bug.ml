(* fails: first 1234 *)
let first k =
  let a = Array.make 3 0 in
  a.(0) <- 2;
  Array.sort (fun i j -> compare (i mod Array.length a) j) a;
  if k * k = 1522756 then 10 / a.(0) else 0 (* unproved: divisor *)
