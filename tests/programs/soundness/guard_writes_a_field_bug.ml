(* fails: f (ref 1) *)
let f r =
  match Some r with
  | Some { contents = 0 } -> 0
  | _ when r := 0; false -> 0
  | Some { contents = n } -> 10 / n (* unproved: divisor *)
  | None -> 0
