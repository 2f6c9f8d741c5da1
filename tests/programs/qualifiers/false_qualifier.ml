(* A qualifier is a guess, and never an assumption. *)
(*@ qualif Small(v) : v < 3 *)
let rec same n = if n <= 0 then 0 else 1 + same (n - 1)
let main n = assert (same n >= 0)
