(* fails: g () *)
type t = { a : int }
let f d ?(x = 10 / d) { a } z = x + a + z (* refuted: divisor *)
let g () = let _ = f 0 { a = 1 } in ()
