(* fails: middle max_int max_int *)
(* flags: --strict *)
let middle lo hi =
  if 0 <= lo && lo <= hi then
    let mid = (lo + hi) / 2 in
    assert (lo <= mid && mid <= hi) (* refuted: assert *)
