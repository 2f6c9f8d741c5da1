(* fails: () *)
(* flags: --entry answer *)
(* entries: answer *)
let share d = 84 / d (* unproved: divisor *)
let answer = share 0
