let get a i = try Array.unsafe_get a i with Invalid_argument _ -> 0 (* unproved: index *)
