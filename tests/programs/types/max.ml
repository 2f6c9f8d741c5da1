(* flags: --ideal --library *)
(* type: max : x:'a -> y:'a -> {v:'a | x <= v && y <= v} *)
let max x y = if x > y then x else y
let main (a : int) b = assert (max a b >= a && max a b >= b)
