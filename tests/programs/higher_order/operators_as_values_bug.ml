(* fails: main 0 *)
let apply op x y = op x y
let main n = if n >= 0 then apply ( / ) 100 n else apply ( + ) 100 n (* refuted: divisor *)
