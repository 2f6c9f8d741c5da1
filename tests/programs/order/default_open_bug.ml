(* fails: g () *)
let f d ?(x = 10 / d) () = let open List in fun z -> x + z (* refuted: divisor *)
let g () = let _ = f 0 () in ()
(* flags: --entry g *)
