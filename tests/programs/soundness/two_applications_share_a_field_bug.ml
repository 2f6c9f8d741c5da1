(* The slip: `First.t` and `Second.t` are one type, so `b` may be `a`. *)
(* fails: let c = { First.at = 0; moves = 0; seen = [] } in step c c *)

module Cell (E : sig type t end) = struct
  type t = { mutable at : int; mutable moves : int; seen : E.t list }
end
module First = Cell (Char)
module Second = Cell (Char)

let step (a : First.t) (b : Second.t) =
  a.at <- 1;
  b.at <- 2;
  "xy".[a.at]  (* refuted: index *)
