type slot = Slot of { mutable used : int }

module Make (P : sig type t = Slot of { mutable used : int; spare : int } end) = struct
  let take (Slot own : slot) (P.Slot other) =
    own.used <- 1;
    other.used <- 0;
    12 / own.used
end
