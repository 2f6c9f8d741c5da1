(* A type constraint does not keep a default from waiting. *)
let f d ?(x = 10 / d) () : int -> int = fun z -> x + z (* warning: "vacuously" *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
