(* The distance between two naturals fits, but their sum may not. *)
(* flags: --strict *)
let middle lo hi =
  if 0 <= lo && lo <= hi then
    let mid = lo + ((hi - lo) / 2) in
    assert (lo <= mid && mid <= hi)
