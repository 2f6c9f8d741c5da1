let weights = [| 1; 2 |]
let table () = Array.copy weights
let weigh x = x / weights.(0)
