(* fails: () *)
(* flags: --entry answer *)
(* entries: answer *)
let share d = 84 / d (* refuted: divisor *)
let answer = share 0
