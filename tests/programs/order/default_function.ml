(* From OCaml 5.2 on, a default does not wait past a `function` with one trivial arm. *)
let f d ?(x = 10 / d) = function y -> fun z -> x + y + z (* unproved: divisor *)
let g () = let _ = f 0 1 in ()
(* flags: --entry g *)
