(* fails: g () *)
let f ?a ~b ~c () = b + c
let g () = let _ = f ~a:(raise Exit) ~c:1 in assert false (* refuted: assert *)
