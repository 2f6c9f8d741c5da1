(* A default waits past a trivial pattern, and past no other. *)
let f d ?(x = 10 / d) a z = x + z (* warning: "vacuously" *)
let g () = let _ = f 0 (ref 1) in ()
(* flags: --entry g *)
