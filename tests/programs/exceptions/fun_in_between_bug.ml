(* fails: getter [||] 0 *)
let getter a =
  try fun i -> a.(i) with Invalid_argument _ -> fun _ -> 0 (* refuted: index *)
