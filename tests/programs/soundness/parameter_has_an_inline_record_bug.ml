(* The slip: `P.t` has the shape of `slot`, so it may be that type. *)
(* fails: let module M = Make (struct type t = slot = Slot of { mutable used : int } end) in let s = Slot { used = 1 } in M.take s s *)

type slot = Slot of { mutable used : int }

module Make (P : sig type t = Slot of { mutable used : int } end) = struct
  let take (Slot own : slot) (P.Slot other) =
    own.used <- 1;
    other.used <- 0;
    12 / own.used  (* unproved: divisor *)
end
