(* fails: main 0 *)
let compose f g x = f (g x)
let main n = if n >= 0 then compose (fun d -> 10 / d) (fun k -> k + 0) n else 0 (* refuted: divisor *)
