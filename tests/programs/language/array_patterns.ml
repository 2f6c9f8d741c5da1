let area = function
  | [| width; height |] -> width * height
  | [||] -> 0
  | sides -> sides.(0)
