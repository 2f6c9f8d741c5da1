(* fails: main true *)
let main flag =
  let x = 13 in
  let y = x * 2 in
  let x = if flag then x + 1 else x in
  assert (y = x * 2); (* refuted: assert *)
  x
