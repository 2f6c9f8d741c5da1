let rec double = function [] -> [] | x :: rest -> (2 * x) :: double rest

let rec zip xs ys =
  match (xs, ys) with
  | [], [] -> []
  | x :: xs, y :: ys -> (x, y) :: zip xs ys

let pair_up xs = zip xs (double xs)
