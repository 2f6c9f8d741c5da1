(* fails: first_two [ 1 ] *)
let first_two items =
  if List.length items >= 1 then
    let x :: y :: _ = items in (* refuted: match *)
    x + y
  else 0
