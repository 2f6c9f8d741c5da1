(* fails: reader [| 1 |] (-1) *)
(* The caller may call the closure that it is handed with anything. *)
let reader a =
  let n = Array.length a in
  fun i -> if i < n then a.(i) else 0 (* refuted: index "need `0 <= i`" *)
