(* A default waits for the parameters that are written with it. *)
let f d ?(x = 10 / d) () z : int = x + z (* warning: "vacuously" *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
