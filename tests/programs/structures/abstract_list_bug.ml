(* The slip: the type is not abstract, so callers can pass any list. *)
(* fails: Sorted.spread [0; -1] *)

(* flags: --ideal *)
module Sorted : sig
  type t = int list
  val empty : t
  val add : int -> t -> t
  val spread : t -> string
end = struct
  type t = int list

  let empty = []
  let rec add x = function y :: rest when y < x -> y :: add x rest | l -> x :: l
  let spread = function x :: y :: _ -> String.make (y - x) ' ' | _ -> ""  (* refuted: size *)
end
