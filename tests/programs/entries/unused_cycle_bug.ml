(* fails: pong 0 *)
(* entries: ping, pong *)
let rec ping n = if n > 0 then pong n else 0
and pong n = (1 / n) + ping (n - 1) (* refuted: divisor *)
