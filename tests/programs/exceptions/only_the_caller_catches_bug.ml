let get a i = a.(i) (* unproved: index *)
let main a i = try get a i with Invalid_argument _ -> 0
