(* fails: f [| 1 |] [| ' ' |] *)
let f a marks =
  if Array.length a = 0 || Array.length marks = 0 || a.(0) = 0 then invalid_arg "f";
  a.(0) <- 0;
  10 / a.(0) (* refuted: divisor *)
