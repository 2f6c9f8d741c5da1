(* fails: main [||] 0 *)
let get a i = a.(i) (* refuted: index *)
let main a i = if 0 <= i && i <= Array.length a then Some (get a i) else None
