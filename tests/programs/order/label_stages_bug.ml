(* fails: g () *)
let f ~a = assert (a > 0); fun ~b ~c -> a + b + c (* refuted: assert *)
let g () = let _ = f ~a:0 ~c:(raise Exit) in ()
(* flags: --entry g *)
