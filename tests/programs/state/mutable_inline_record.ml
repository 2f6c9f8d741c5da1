type timer = Stopped | Running of { mutable left : int }

let tick = function
  | Running t when t.left > 1 ->
    t.left <- t.left - 1;
    60 / t.left
  | Running _ | Stopped -> 0
