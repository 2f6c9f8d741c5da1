(* The slip: the callback runs between the two writes. *)
(* fails: let r1 = Pair.make () in Pair.grow r1 (fun _ -> ignore (Pair.last r1)) *)

module Pair : sig
  type t
  val make : unit -> t
  val grow : t -> (unit -> unit) -> unit
  val last : t -> int
end = struct
  type t = { mutable keys : int array; mutable data : int array }

  let make () = { keys = [| 0 |]; data = [| 0 |] }

  let grow t notify =
    let n = Array.length t.keys + 1 in
    t.keys <- Array.make n 0;
    notify ();
    t.data <- Array.make n 0

  let last t = t.data.(Array.length t.keys - 1)  (* refuted: index *)
end
