(* fails: g () *)
let f d ?(x = 10 / d) { contents = _ } z = x + z (* refuted: divisor *)
let g () = let _ = f 0 (ref 1) in ()
