(* fails: f (A `Y) *)
type row = [ `X of row | `Y ]
type t = A of row | B

let f t = 10 / match t with A _ -> 0 | B -> 2 (* refuted: divisor *)
