(* An abbreviation may mention itself inside a polymorphic variant. *)
type t = [ `A of t | `B ]
let rec depth (x : t) = match x with `A y -> 1 + depth y | `B -> 1
let f x = 10 / depth x
