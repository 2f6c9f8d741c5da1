(* The slip: the functor passes zero. *)

module Tagged : sig
  type 'a t
  val cast : 'a t -> 'b t
end = struct
  type 'a t = int
  let cast x = x
end

module M : sig
  type t
  val invert : t -> int
  module Apply (X : sig val f : t -> int end) : sig val result : int end
end = struct
  type t = int
  let invert x = 100 / x  (* refuted: divisor *)
  module Apply (X : sig val f : int -> int end) = struct let result = X.f 0 end
end

module Applied = M.Apply (struct let f = M.invert end)
