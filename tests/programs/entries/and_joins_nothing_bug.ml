(* fails: main 0 *)
(* entries: main *)
let rec main n = if n >= 0 then share n else 0
and share d = 10 / d (* refuted: divisor *)
