(* flags: --entry main *)
let get a i = a.(i)
let main a = if Array.length a > 0 then get a 0 else 0
