(* The slip: a range that is read from a file need not meet the invariant. *)

type range = { low : int; high : int }

(*@ invariant range(r) : r.low < r.high *)

let load channel = input_value channel
let check r = assert (r.low < r.high)  (* unproved: assert *)
let main channel = check (load channel)
