(* fails: half_of 0 *)
(* flags: --library *)
(* entries: half_of, main *)
let half_of d = 50 / d (* refuted: divisor *)
let main () = half_of 5
