(* A guard that subtracts cannot wrap, as one that adds can. *)
(* flags: --strict *)
let slice s ofs len =
  if ofs < 0 || len < 0 || ofs > String.length s - len then ""
  else String.sub s ofs len
