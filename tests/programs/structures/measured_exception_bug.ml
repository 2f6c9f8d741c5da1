(* The slip: the arms are swapped. `get` is a measure of all options, even of these. *)
(* fails: main () *)

let get = function Some x -> x | None -> 0

let main () =
  let failure = if Random.bool () then Some Exit else Some Exit in
  match failure with None -> get None | Some _ -> assert false  (* refuted: assert *)

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
