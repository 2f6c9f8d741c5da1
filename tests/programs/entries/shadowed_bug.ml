(* fails: () *)
(* entries: rate *)
let rate = 100 / (4 - 4) (* refuted: divisor *)
let rate x = x + 1
