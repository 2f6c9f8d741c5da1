(* A coercion gives the client the very array, to write to. *)
module Weights : sig
  type t = private int array
  val make : unit -> t
  val share : t -> int
end = struct
  type t = int array
  let make () = [| 1 |]
  let share a = if Array.length a > 0 && a.(0) <> 0 then 100 / a.(0) else 0
end

let main () =
  let weights = Weights.make () in
  Array.fill (weights :> int array) 0 (Array.length (weights :> int array)) 0;
  Weights.share weights
