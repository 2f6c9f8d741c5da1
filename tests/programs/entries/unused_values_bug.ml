(* fails: get [||] 0 *)
(* entries: get, main *)
let get a i = a.(i) (* refuted: index *)
let main a = if Array.length a > 0 then a.(0) else 0
