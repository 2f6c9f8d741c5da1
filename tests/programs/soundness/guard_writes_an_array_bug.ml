(* fails: f [| 1 |] *)
let f a =
  match a with
  | [| 0 |] -> 0
  | _ when Array.fill a 0 (Array.length a) 0; false -> 0
  | [| n |] -> 10 / n (* unproved: divisor *)
  | _ -> 0
