(* fails: roll 0x4000_0000 *)
(* flags: --strict *)
let roll sides =
  if 0 < sides && sides <= 0x4000_0000 then Random.int sides else 0 (* refuted: argument *)
