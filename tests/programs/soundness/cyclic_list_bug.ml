(* A cyclic list can be its own tail, though a tail is shorter than its list. *)
let rec ones = 1 :: ones

let main () = match ones with [] -> () | _ :: tail -> assert (tail != ones) (* refuted: assert *)
let second () = match ones with _ :: tail when compare tail ones = 0 -> 1 / 0 | _ -> 0 (* refuted: divisor *)
(* fails: main () *)
