(* A shift is exact only where it fits. *)
(* flags: --strict *)
let buffer words =
  if words < 0 || words > 1000 then Bytes.empty
  else Bytes.create (words lsl 3)
