let get a i =
  try a.(i) (* handled: index *)
  with Invalid_argument _ -> 0
