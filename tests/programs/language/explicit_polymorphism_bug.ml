type picker = { pick : 'a. 'a array -> 'a option }

let first = { pick = (fun a -> if Array.length a >= 0 then Some a.(0) else None) } (* refuted: index *)
let both { pick } = (pick [| 1 |], pick ([||] : string array))

type 'a nested = Flat of 'a | Nest of ('a * 'a) nested

let rec last : 'a. 'a nested -> ('a -> int) -> int =
 fun nested use ->
  match nested with Flat x -> use x | Nest inner -> last inner (fun (_, x) -> use x)

let main () = last (Nest (Flat (1, 0))) (fun n -> 10 / n) (* refuted: divisor *)
let picks () = both first
(* fails: main () *)
