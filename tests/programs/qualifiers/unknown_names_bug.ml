(* fails: main 0 *)
(*@ qualif Heavy(v) : weight v > 0 *) (* warning: "weight" *)
(*@ qualif Below(v) : v < ceiling *) (* warning: "ceiling" *)
let main n = if n >= 0 then 1 / n else 0 (* refuted: divisor *)
