(* fails: g () *)
let f ?(x = raise Exit) = function y -> fun z -> x + y + z
let g () = let _ = f 1 in assert false (* refuted: assert *)
