(* fails: () *)
(* entries: rate *)
let rate = 100 / (4 - 4) (* unproved: divisor *)
let rate x = x + 1
