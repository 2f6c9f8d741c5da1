(* fails: weekday 8 *)
let names = [| "mon"; "tue"; "wed"; "thu"; "fri" |]

let weekday = function
  | (1 | 2 | 3 | 4 | 8) as day -> names.(day - 1) (* refuted: index *)
  | _ -> "weekend"
