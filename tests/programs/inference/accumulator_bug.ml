(* fails: main 0 *)
let rec count_up n total = if n <= 0 then total else count_up (n - 1) (total + 1)
let main n = if n >= 0 then assert (count_up n 1 = n) (* refuted: assert *)
