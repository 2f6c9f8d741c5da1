(* fails: main () *)
(* OCaml may evaluate the operands of `+` in either order. *)
let main () =
  let d = ref 1 in
  (10 / !d) + (d := 0; 1) (* refuted: divisor *)
