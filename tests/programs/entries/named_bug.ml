(* fails: get [||] 0 *)
(* flags: --entry main --entry get *)
let get a i = a.(i) (* refuted: index *)
let main a = if Array.length a > 0 then get a 0 else 0
