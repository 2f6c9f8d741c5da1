(* A client that matches an `Int` at `Positive.t key` learns that `Positive.t` is `int`. *)
type _ key = ..
type _ key += Int : int key

module Positive : sig
  type t
  val one : t
  val share : t -> int
  val key : t key
end = struct
  type t = int
  let one = 1
  let share n = 100 / n (* unproved: divisor *)
  let key = Int
end
(* fails: match Positive.key with Int -> Positive.share 0 | _ -> 0 *)
