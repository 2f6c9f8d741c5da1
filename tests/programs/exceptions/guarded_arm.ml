let get quiet a i =
  try a.(i) with (* handled: index *)
  | Invalid_argument _ -> if quiet then 0 else -1
