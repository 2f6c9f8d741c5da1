(* fails: sample [||] *)
let sample a =
  let n = Array.length a in
  if n >= 0 && n < 1000 then Some a.(Random.int n) else None (* refuted: argument *)
