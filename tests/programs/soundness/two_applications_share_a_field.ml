module Cell (E : sig type t end) = struct
  type t = { mutable at : int; mutable moves : int; seen : E.t list }
end
module First = Cell (Char)
module Second = Cell (Char)

let step (a : First.t) (b : Second.t) =
  a.at <- 1;
  b.moves <- 2;
  "xy".[a.at]
