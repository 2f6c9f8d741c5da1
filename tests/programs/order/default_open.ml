(* A default waits for the last of the `fun`s that are directly nested. *)
let f d ?(x = 10 / d) () = fun z -> x + z (* warning: "vacuously" *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
