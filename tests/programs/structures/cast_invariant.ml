type range = { low : int; high : int }

(*@ invariant range(r) : r.low < r.high *)

let load channel = input_value channel
let check r = assert (r.low < r.high)
let main channel = if (load channel : bool) then check { low = 0; high = 1 }
