(* `g ()` fails before OCaml 5.2. *)
let f d ?(x = 10 / d) { contents = _ } z = x + z (* unproved: divisor *)
let g () = let _ = f 0 (ref 1) in ()
(* flags: --entry g *)
