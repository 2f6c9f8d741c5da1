(* fails: median [] *)
let median items =
  let sorted = List.sort compare items in
  if List.length items >= 0 then List.nth sorted (List.length items / 2) else 0 (* refuted: argument *)
