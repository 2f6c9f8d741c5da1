(* fails: scale `Down 0 *)
let scale direction d =
  match direction with
  | `Up -> 10 * d
  | `Down -> if d < 0 then 0 else 10 / d (* refuted: divisor *)
  | `By n -> n
