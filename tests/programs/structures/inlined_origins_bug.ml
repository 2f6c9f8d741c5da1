(* The slip: the pair is out of order. *)
(* fails: main [] *)

let keep (l : int list) = for _ = 1 to 2 do () done; l
let first x l = match l with [] -> x | _ :: rest -> ignore (keep rest); x
let triple l = first (1, 2, 3) l
let pair l = (first (2, 1) l, l)

let main l =
  ignore (triple l);
  let (x, y), _ = pair l in
  assert (x < y)  (* refuted: assert *)

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
