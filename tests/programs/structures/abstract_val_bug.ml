(* The slip: a ring may be empty. *)
(* fails: let r1 = Ring.make 0 in Ring.at r1 0 *)

module Ring : sig
  type t
  val make : int -> t
  val at : t -> int -> int
end = struct
  type t = { size : int; cells : int list }

  (*@ val make : {n:int | 0 <= n} -> t *)
  let make n = { size = n; cells = [] }
  let at ring i = i mod ring.size  (* refuted: divisor *)
end
