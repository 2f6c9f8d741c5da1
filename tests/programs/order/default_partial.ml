(* A partial application as a body does not keep a default waiting. *)
let add ~a ~b = a + b
let f d ?(x = 10 / d) () = add ~b:x
let g () = let _ = f 1 () in ()
(* flags: --entry g *)
