(* fails: area [| 1 |] *)
let area = function
  | [| width; height |] -> width * height
  | [||] -> 0
  | sides -> sides.(1) (* refuted: index *)
