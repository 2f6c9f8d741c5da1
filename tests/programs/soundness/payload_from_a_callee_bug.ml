(* fails: f true *)
exception Found of int

let give_up () = raise (Found 0)

let f stuck =
  try if stuck then give_up () else raise (Found 1)
  with Found n -> 10 / n (* refuted: divisor *)
