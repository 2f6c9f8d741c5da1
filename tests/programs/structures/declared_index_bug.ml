(* The slip: each parent comes after its child. *)

(*@ val ancestors : parent:{p:int | 0 <= p && p <= index} array -> {i:int | 0 <= i && i < len parent} -> int *)
let rec ancestors parent i = if parent.(i) = i then 0 else 1 + ancestors parent parent.(i)  (* unproved: spec *)  (* unproved: index *)

let chain n =
  if n <= 0 then 0 else ancestors (Array.init n (fun i -> i + 1)) (n - 1)  (* refuted: spec *)
