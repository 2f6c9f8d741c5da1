(* type: add : x:'a -> t:('a tree with Node of {v:'a | v < key} tree * key:'a * {v:'a | key <= v} tree) -> {v:('a tree with Node of {v:'a | v < key} tree * key:'a * {v:'a | key <= v} tree) | is_Node v} *)
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec add x t =
  match t with
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, k, r) -> if x < k then Node (add x l, k, r) else Node (l, k, add x r)

let root t = match t with Node (_, k, _) -> k | Leaf -> assert false
let main n = root (add n (add 3 Leaf))
