(* A default waits through a `function` with one trivial arm. *)
let f d ?(x = 10 / d) = function y -> fun z -> x + y + z (* warning: "vacuously" *)
let g () = let _ = f 0 1 in ()
(* flags: --entry g *)
