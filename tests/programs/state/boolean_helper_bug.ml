(* fails: at [| 1 |] 1 *)
let inside a i = 0 <= i && i <= Array.length a
let at a i = if inside a i then Some a.(i) else None (* refuted: index *)
