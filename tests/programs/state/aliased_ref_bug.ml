(* fails: main () *)
let main () =
  let d = ref 1 in
  let alias = d in
  alias := 0;
  10 / !d (* refuted: divisor *)
