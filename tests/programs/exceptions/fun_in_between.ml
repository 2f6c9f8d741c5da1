let getter a =
  fun i -> try a.(i) with Invalid_argument _ -> 0 (* handled: index *)
