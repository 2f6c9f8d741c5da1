(* fails: buffer max_int *)
(* flags: --strict *)
let buffer words =
  if words < 0 then Bytes.empty
  else Bytes.create (words lsl 3) (* refuted: size *)
