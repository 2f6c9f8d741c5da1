(* fails: f None *)
let f o =
  let (Some x) = o and y = if o = None then raise Exit else 1 in (* refuted: match *)
  x + y
