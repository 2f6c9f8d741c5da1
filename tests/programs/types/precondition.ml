(* type: get : a:'a array -> {i:int | 0 <= i && i < len a} -> 'a *)
let get a i = a.(i)
let main a i = if 0 <= i && i < Array.length a then Some (get a i) else None
