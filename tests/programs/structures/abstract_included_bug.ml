(* The slip: each signature lets a caller make a value with no code of the module. *)

(* fails: Included.invert Included.zero *)
module Included : sig
  type t
  val zero : t
  val two : t
  val invert : t -> int
end = struct
  include Int
  let two = 2
  let invert x = 100 / x  (* unproved: divisor *)
end

module Collected : sig
  type t
  module S : Set.S with type elt = t
  val one : t
  val all : S.t
  val invert : t -> int
end = struct
  type t = int
  module S = Set.Make (Int)
  let one = 1
  let all = S.singleton 0
  let invert x = 100 / x  (* unproved: divisor *)
end

module Renamed : sig
  type t
  exception Plain of int
  exception Hidden of t
  val one : t
  val invert : t -> int
end = struct
  type t = int
  exception Plain of int
  exception Hidden = Plain
  let one = 1
  let invert x = 100 / x  (* unproved: divisor *)
end

module Applied : sig
  type a
  module Make (X : Set.OrderedType with type t = int) : sig
    type t
    val singleton : int -> t
    val choose : t -> a
  end
  val one : a
  val invert : a -> int
end = struct
  type a = int
  module Make = Set.Make
  let one = 1
  let invert x = 100 / x  (* unproved: divisor *)
end
