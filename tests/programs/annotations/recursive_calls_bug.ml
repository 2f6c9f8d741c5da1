(* fails: countdown 1 *)
(* The recursive calls leave the declared precondition, and get an inferred type. *)
(*@ val countdown : {n:int | n = 1} -> int *)
let rec countdown n = if n < 0 then 0 else (6 / n) + countdown (n - 1) (* refuted: divisor *)
