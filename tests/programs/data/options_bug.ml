(* fails: largest [| 1 |] *)
let last_index a = if Array.length a = 0 then None else Some (Array.length a)
let largest a = match last_index a with Some i -> a.(i) | None -> min_int (* refuted: index *)
