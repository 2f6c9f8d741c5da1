(* fails: get false [||] 0 *)
let get quiet a i =
  try a.(i) with (* refuted: index *)
  | Invalid_argument _ when quiet -> if quiet then 0 else -1
