(* fails: let r = ref 0 in reset r r *)
let reset x y =
  x := 1;
  y := 0;
  10 / !x (* refuted: divisor *)
