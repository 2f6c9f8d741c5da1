(* fails: tick (Running { left = 1 }) *)
type timer = Stopped | Running of { mutable left : int }

let tick = function
  | Running t when t.left > 0 ->
    t.left <- t.left - 1;
    60 / t.left (* refuted: divisor *)
  | Running _ | Stopped -> 0
