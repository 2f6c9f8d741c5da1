(* The slip: an empty array gives the factor zero. *)
(* fails: Scale.apply (Scale.make [||]) *)

module Scale : sig
  type t
  val make : int array -> t
  val apply : t -> int
end = struct
  type t = { factor : int }

  (*@ val make : {v:int | 0 < v} array -> t *)
  let make a = { factor = (if Array.length a > 0 then a.(0) else 0) }
  let apply t = 100 / t.factor  (* refuted: divisor *)
end
