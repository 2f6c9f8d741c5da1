(* From OCaml 5.2 on, a default does not wait for a `fun` that is directly nested. *)
let f d ?(x = 10 / d) () = fun z -> x + z (* unproved: divisor *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
