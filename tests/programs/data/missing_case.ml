type shape = Dot | Square of int | Circle of int

let width shape =
  match shape with
  | Dot -> 0
  | Square side -> side
  | Circle radius -> 2 * radius
