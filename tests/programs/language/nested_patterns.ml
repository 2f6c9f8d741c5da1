let rec merge = function
  | [], rest -> rest
  | rest, [] -> rest
  | (x :: xs as left), (y :: ys as right) ->
    if x < y then x :: merge (xs, right) else y :: merge (left, ys)
