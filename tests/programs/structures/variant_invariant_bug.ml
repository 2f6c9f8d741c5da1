(* The slip: the node itself is not counted. *)

(* flags: --ideal *)
type t = Leaf | Node of t * t * int

let cached = function Leaf -> 0 | Node (_, _, n) -> n
let rec count = function Leaf -> 0 | Node (l, r, _) -> count l + count r + 1

(*@ invariant t(v) : cached v = count v *)

let join l r = Node (l, r, cached l + cached r)  (* refuted: spec *)
let table t = Array.make (cached t) 0
