(* fails: pair_up [ 1 ] *)
let rec double = function [] -> [] | x :: rest -> x :: x :: double rest

let rec zip xs ys =
  match (xs, ys) with (* refuted: match *)
  | [], [] -> []
  | x :: xs, y :: ys -> (x, y) :: zip xs ys

let pair_up xs = zip xs (double xs)
