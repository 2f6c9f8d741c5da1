(* fails: merge ([ 1 ], []) *)
let rec merge = function (* refuted: match *)
  | [], rest -> rest
  | (_ :: _ :: _ as rest), [] -> rest
  | (x :: xs as left), (y :: ys as right) ->
    if x < y then x :: merge (xs, right) else y :: merge (left, ys)
