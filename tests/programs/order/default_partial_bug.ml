(* fails: g () *)
let add ~a ~b = a + b
let f d ?(x = 10 / d) () = add ~b:x (* refuted: divisor *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
