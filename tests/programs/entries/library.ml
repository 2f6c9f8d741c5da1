(* flags: --library *)
(* entries: half_of, main *)
let half_of d = if d = 0 then 0 else 50 / d
let main () = half_of 5
