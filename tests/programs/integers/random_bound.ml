(* Random.int takes a bound below 2^30. *)
(* flags: --strict *)
let roll sides =
  if 0 < sides && sides < 0x4000_0000 then Random.int sides else 0
