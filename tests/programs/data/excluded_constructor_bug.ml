(* fails: main 0 *)
type shape = Dot | Square of int | Circle of int

let width shape = match shape with Square side -> side | Circle radius -> 2 * radius (* refuted: match "Dot" *)
let main n = width (if n > 0 then Square n else Dot)
