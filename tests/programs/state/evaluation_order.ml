(* OCaml may evaluate the operands of `+` in either order. *)
let main () =
  let d = ref 1 in
  let x = 10 / !d in
  x + (d := 0; 1)
