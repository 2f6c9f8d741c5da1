(* flags: --ideal *)
(* fails: main 0 *)
let pick b x y = if b then x + 7 else y * 3

(* No type of `pick` is enough for this, so the `val` is printed as it stands. *)
(*@ val later : x:int -> {v:int | v = x + 7} *)
let later x = pick true x 0
let main y = assert (later y < y); pick false 0 y (* refuted: assert *)
