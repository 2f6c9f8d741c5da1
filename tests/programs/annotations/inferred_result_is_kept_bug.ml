(* fails: main 0 *)
(*@ val next : {n:int | 0 <= n} -> int *)
let next n = n + 0

let main n = if n >= 0 then 10 / next n else 0 (* refuted: divisor *)
