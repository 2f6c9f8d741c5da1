(* abs min_int is negative, so the remainder must be taken first. *)
(* flags: --strict *)
let bucket table hash =
  let n = Array.length table in
  if n = 0 then None
  else Some table.(abs (hash mod n))
