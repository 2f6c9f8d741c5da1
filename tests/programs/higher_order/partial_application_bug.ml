(* fails: main [ 1 ] *)
let divide_by d n = n / d (* unproved: divisor *)
let main numbers = List.map (divide_by (List.length numbers - 1)) numbers
