(* The slip: `A.t` and `B.t` are one type, so an index of one table can be used in the other. *)

module Table (X : sig end) : sig
  type t
  val last : unit -> t
  val get : t -> int
end = struct
  type t = int

  let size = 1 + Random.int 10
  let cells = Array.make size 0
  let last () = size - 1
  let get i = cells.(i)  (* refuted: index *)  (* refuted: index *)
end

module X = struct end
module A = Table (X)
module B = Table (X)
