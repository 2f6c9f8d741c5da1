(* fails: get [||] 0 *)
let get a i =
  try a.(i) with (* refuted: index *)
  | Not_found -> 1
  | other -> raise other
