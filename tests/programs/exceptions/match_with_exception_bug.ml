(* fails: follow [| 5 |] 0 *)
let follow a i =
  match a.(i) with (* handled: index *)
  | next -> if 0 <= next then a.(next) else 0 (* refuted: index *)
  | exception Invalid_argument _ -> 0
