(* flags: --ideal --library *)
(* type: sum : k:int -> {v:int | 0 <= v && k <= v} *)
let rec sum k = if k < 0 then 0 else k + sum (k - 1)
let main n = assert (sum n >= n)
