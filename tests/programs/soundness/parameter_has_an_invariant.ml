type scale = { mutable unit : int; label : string }
(*@ invariant scale(s) : s.unit <> 0 *)

module Make (P : sig type t = { mutable unit : int; label : string } end) = struct
  let convert (s : scale) (other : P.t) n =
    other.unit <- 2;
    n mod s.unit
end
