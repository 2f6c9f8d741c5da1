(* fails: get [||] 0 *)
let get a i =
  try a.(i) with (* refuted: index *)
  | Invalid_argument "out of bounds" -> 0
