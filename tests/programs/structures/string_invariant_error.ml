(* Of two strings, the lesser need not be the shorter. *)

type 'a interval = Empty | Between of 'a * 'a

(*@ measure proper = Empty -> true | Between (low, high) -> low < high *)
(*@ invariant interval(i) : proper i *)  (* error: "`interval` has other uses" *)

let check (i : string interval) =
  match i with
  | Empty -> ()
  | Between (low, high) -> assert (String.length low < String.length high)
