let get a i = try Array.get a i with Invalid_argument _ -> 0 (* handled: index *)
