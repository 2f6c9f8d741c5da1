(* fails: f 1. *)
let f x =
  let r = ref 1 in
  match x with
  | 1.0 when r := 0; false -> 0
  | 1. -> 10 / !r (* refuted: divisor *)
  | _ -> 0
