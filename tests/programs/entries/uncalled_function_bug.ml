(* fails: main 0 *)
(* flags: --entry main *)
let first a = a.(0) (* warning: "reach" *)
let main d = if d >= 0 then 1 / d else 0 (* refuted: divisor *)
