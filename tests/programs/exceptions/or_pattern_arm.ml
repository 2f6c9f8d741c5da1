let get a i =
  try a.(i) with (* handled: index *)
  | Not_found -> 1
  | Failure _ | Invalid_argument _ -> 0
