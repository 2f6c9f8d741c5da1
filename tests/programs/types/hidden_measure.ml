(* type: leans : t:tree -> bool *)
(* type: mirror : t:tree -> {v:tree | size v = size t} *)
(* flags: --ideal *)
type tree = Leaf | Node of tree * tree

let leans t = match t with Node (Node _, _) -> true | _ -> false
let rec size t = match t with Leaf -> 0 | Node (l, r) -> size l + 1 + size r
let rec mirror t = match t with Leaf -> Leaf | Node (l, r) -> Node (mirror r, mirror l)
let left t = match t with Node (l, _) -> size l | Leaf -> 0
let main t = assert (size (mirror t) = size t); if leans t then left t else 1
