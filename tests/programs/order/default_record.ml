(* A default waits past a tuple of variables. *)
let f d ?(x = 10 / d) (a, _) z = x + a + z (* warning: "vacuously" *)
let g () = let _ = f 0 (1, 2) in ()
(* flags: --entry g *)
