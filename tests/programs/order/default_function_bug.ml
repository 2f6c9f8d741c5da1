(* Before 5.2 it does, so the code after the call is reached. *)
let f ?(x = raise Exit) = function y -> fun z -> x + y + z
let g () = let _ = f 1 in assert false (* unproved: assert *)
(* flags: --entry g *)
