(* fails: main 1 *)
(* flags: --no-discover *)
let rec triple n = if n <= 0 then 0 else 2 + triple (n - 1)
let main n = if n >= 0 then assert (triple n = 3 * n) (* refuted: assert *)
