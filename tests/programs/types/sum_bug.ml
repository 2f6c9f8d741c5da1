(* fails: main 3 *)
(* flags: --ideal --library *)
let rec sum k = if k < 0 then 0 else k - sum (k - 1)
let main n = assert (sum n >= n) (* refuted: assert *)
