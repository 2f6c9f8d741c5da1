(* fails: main [ 1 ] *)
let divide_by d n = n / d (* refuted: divisor *)
let main numbers = List.map (divide_by (List.length numbers - 1)) numbers
