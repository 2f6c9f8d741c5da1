(* fails: main 0 *)
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec add x t =
  match t with
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, k, r) -> if x < k then Node (add x l, k, r) else Node (l, k, add x r)

let root t = match t with Node (_, k, _) -> k | Leaf -> assert false (* refuted: assert *)
let main n = root (if n > 0 then add n Leaf else Leaf)
