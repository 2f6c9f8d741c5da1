(* fails: f `B *)
type t = [ `A of t | `B ]
let rec depth (x : t) = match x with `A y -> 1 + depth y | `B -> 0
let f x = 10 / depth x (* refuted: divisor *)
