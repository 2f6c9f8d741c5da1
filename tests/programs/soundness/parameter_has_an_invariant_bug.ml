(* The slip: `P.t` may be `scale`, whose invariant the write then breaks. *)
(* fails: let module M = Make (struct type t = scale = { mutable unit : int; label : string } end) in let s = { unit = 1; label = "" } in M.convert s s 1 *)

type scale = { mutable unit : int; label : string }
(*@ invariant scale(s) : s.unit <> 0 *)

module Make (P : sig type t = { mutable unit : int; label : string } end) = struct
  let convert (s : scale) (other : P.t) n =
    other.unit <- 0;  (* unproved: spec *)
    n mod s.unit
end
