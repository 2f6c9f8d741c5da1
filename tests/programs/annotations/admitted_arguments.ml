(* The only call passes 4, but a `val` is checked for all that it admits. *)
(*@ val share : {d:int | 0 < d} -> int *)
let share d = 100 / d

let main () = share 4
