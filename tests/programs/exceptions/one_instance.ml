let get a i =
  try a.(i) with (* handled: index *)
  | Invalid_argument _ -> 0
