(* fails: area 2 max_int *)
(* flags: --strict *)
let area w h =
  if 0 < w && w < 1_000_000 && 0 < h then
    assert (w * h > 0) (* refuted: assert *)
