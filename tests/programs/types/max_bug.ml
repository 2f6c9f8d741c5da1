(* fails: main 1 2 *)
(* flags: --ideal --library *)
let max x y = if x < y then x else y
let main (a : int) b = assert (max a b >= a && max a b >= b) (* refuted: assert *)
