(* entries: rate *)
let rate = 100 / 4
let rate x = x + 1
