(* fails: main 0 *)
type command = Keep | Divide of int | Add of int * int

let parse n = if n >= 0 then Divide n else if n < -9 then Add (n, n) else Keep

let apply x = function
  | Keep -> x
  | Divide d -> x / d (* refuted: divisor *)
  | Add (a, b) -> x + a + b

let main n = apply 100 (parse n)
