(* fails: slice "" max_int 1 *)
(* flags: --strict *)
let slice s ofs len =
  if ofs < 0 || len < 0 || ofs + len > String.length s then ""
  else String.sub s ofs len (* refuted: range *)
