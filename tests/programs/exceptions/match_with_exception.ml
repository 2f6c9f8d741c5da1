let follow a i =
  match a.(i) with (* handled: index *)
  | next -> if 0 <= next && next < Array.length a then a.(next) else 0
  | exception Invalid_argument _ -> 0
