(* A cyclic list can be its own tail, though a tail is shorter than its list. *)
let rec ones = 1 :: ones

let main () = match ones with [] -> () | _ :: tail -> if tail == [] then assert (List.length tail = 0)
let second () = match ones with _ :: n :: _ when n > 0 -> 1 / n | _ -> 0
