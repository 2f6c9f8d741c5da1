(* The arguments before a gap may be passed before those after it are evaluated. *)
let f ~a = assert (a > 0); fun ~b ~c -> a + b + c
let g () = let _ = f ~a:1 ~c:(raise Exit) in ()
(* flags: --entry g *)
