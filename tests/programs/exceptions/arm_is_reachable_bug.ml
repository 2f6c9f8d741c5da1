(* fails: get [||] 0 *)
let get a i =
  try a.(i) (* handled: index *)
  with Invalid_argument _ -> assert false (* refuted: assert *)
