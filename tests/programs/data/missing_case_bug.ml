(* fails: width Dot *)
type shape = Dot | Square of int | Circle of int

let width shape =
  match shape with (* refuted: match "Dot" *)
  | Square side -> side
  | Circle radius -> 2 * radius
