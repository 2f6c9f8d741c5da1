(*@ val distance : x:int -> y:int -> {v:int | 0 <= v} *)
let distance x y = if x > y then x - y else y - x
(* flags: --ideal *)
