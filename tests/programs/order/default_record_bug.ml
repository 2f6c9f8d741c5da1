(* `g ()` fails before OCaml 5.2. *)
type t = { a : int }
let f d ?(x = 10 / d) { a } z = x + a + z (* unproved: divisor *)
let g () = let _ = f 0 { a = 1 } in ()
(* flags: --entry g *)
