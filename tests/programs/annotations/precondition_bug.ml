(* fails: main [| 1 |] *)
(*@ type nat = {v:int | 0 <= v} *)
(*@ val get : a:'a array -> {i:nat | i < len a} -> 'a *)
let get a i = a.(i)

let main a = if Array.length a > 0 then get a 1 else 0 (* refuted: spec "len a" *)
