(* fails: get [||] 0 *)
(* entries: get, first *)
let get a i = a.(i) (* refuted: index *)
let first a = if Array.length a > 0 then get a 0 else 0
