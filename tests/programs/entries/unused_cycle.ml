(* entries: ping, pong *)
let rec ping n = if n > 0 then pong n else 0
and pong n = if n = 0 then 0 else (1 / n) + ping (n - 1)
