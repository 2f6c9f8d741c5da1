let names = [| "mon"; "tue"; "wed"; "thu"; "fri" |]

let weekday = function
  | (1 | 2 | 3 | 4 | 5) as day -> names.(day - 1)
  | _ -> "weekend"
