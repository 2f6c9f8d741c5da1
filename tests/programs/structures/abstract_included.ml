module Positive : sig
  type t
  exception Small of int
  val one : t
  val two : t
  val invert : t -> int
end = struct
  type t = int
  exception Small of int
  let one = 1
  let two = 2
  let invert x = 100 / x
end
