(* The slip: the midpoint adds half of the sum where it should add half of the distance. *)

(* Binary search in an array that is sorted by [cmp]. *)

(* Some position of [key], between [lo] and [hi] inclusive. *)
let rec search cmp key a lo hi =
  if lo > hi then None
  else begin
    let mid = lo + ((hi + lo) / 2) in
    let order = cmp key a.(mid) in (* refuted: index *)
    if order < 0 then search cmp key a lo (mid - 1)
    else if order > 0 then search cmp key a (mid + 1) hi
    else Some mid
  end

(* The start of the run of [key]s that reaches [hi], given that it starts at [lo] or later. *)
let rec run_start cmp key a lo hi =
  if lo >= hi then hi
  else begin
    let mid = lo + ((hi - lo) / 2) in
    if cmp key a.(mid) = 0 then run_start cmp key a lo mid
    else run_start cmp key a (mid + 1) hi
  end

(* The first element that equals [key], with its position. *)
let bsearch cmp key a =
  match search cmp key a 0 (Array.length a - 1) with
  | None -> None
  | Some found ->
    let first = run_start cmp key a 0 found in
    Some (first, a.(first))
