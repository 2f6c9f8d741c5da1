(* The slip: a value that leaves inside a record is forgotten. *)
(* fails: let x1 = Index.boxed.Index.inside in Index.get x1 *)

module Index : sig
  type t
  type box = { inside : t }
  val first : t
  val boxed : box
  val get : t -> int
end = struct
  type t = int
  type box = { inside : t }

  let first = 0
  let boxed = { inside = 7 }
  let get i = [| 1; 2 |].(i)  (* refuted: index *)
end
