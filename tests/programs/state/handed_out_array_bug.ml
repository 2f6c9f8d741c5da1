(* fails: ((table ()).(0) <- 0; weigh 1) *)
let weights = [| 1; 2 |]
let table () = weights
let weigh x = x / weights.(0) (* refuted: divisor *)
