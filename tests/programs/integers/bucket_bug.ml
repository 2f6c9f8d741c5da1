(* fails: bucket [| 1; 2; 3 |] min_int *)
(* flags: --strict *)
let bucket table hash =
  let n = Array.length table in
  if n = 0 then None
  else Some table.(abs hash mod n) (* refuted: index *)
