(* flags: --entry answer *)
(* entries: answer *)
let share d = 84 / d
let answer = share 2
