(* The caller may call the closure that it is handed with anything. *)
let reader a =
  let n = Array.length a in
  fun i -> if 0 <= i && i < n then a.(i) else 0
