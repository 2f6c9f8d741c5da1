(* fails: Lazy.force (later 0) *)
let later d =
  try lazy (1 / d) with Division_by_zero -> lazy 0 (* refuted: divisor *)
