(* fails: main 1 *)
let main x =
  let q = Array.make 1 1 in
  let use p = if p.(0) > 0 then (q.(0) <- 0; x / p.(0)) else 0 in (* refuted: divisor *)
  use q
