(* flags: --ideal *)
module Sorted : sig
  type t
  val empty : t
  val add : int -> t -> t
  val spread : t -> string
end = struct
  type t = int list

  let empty = []
  let rec add x = function y :: rest when y < x -> y :: add x rest | l -> x :: l
  let spread = function x :: y :: _ -> String.make (y - x) ' ' | _ -> ""
end
