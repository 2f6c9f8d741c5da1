let get a i = try a.(i) with Invalid_argument _ -> 0 (* handled: index *)
let main a i = try get a i with Invalid_argument _ -> 0
