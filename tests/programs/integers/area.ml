(* A product is exact only where it fits. *)
(* flags: --strict *)
let area w h =
  if 0 < w && w < 1_000_000 && 0 < h && h < 1_000_000 then
    assert (w * h > 0)
