(* The slip: one side is mirrored twice. *)

type t = Tip | Fork of t * t

(*@ measure depth = Tip -> 0 | Fork (l, r) -> 1 + max (depth l) (depth r) *)

(*@ val mirror : t:t -> {v:t | depth v = depth t} *)
let rec mirror = function Tip -> Tip | Fork (l, r) -> Fork (mirror r, mirror r)  (* refuted: spec *)
