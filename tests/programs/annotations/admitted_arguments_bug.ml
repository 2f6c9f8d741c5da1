(* fails: share 0 *)
(* The only call passes 4, but a `val` is checked for all that it admits. *)
(*@ val share : {d:int | 0 <= d} -> int *)
let share d = 100 / d (* refuted: divisor *)

let main () = share 4
