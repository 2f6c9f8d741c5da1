type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec insert x = function
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, y, r) -> if x < y then Node (insert x l, y, r) else Node (l, y, insert x r)

let rec shares = function Leaf -> 0 | Node (l, d, r) -> shares l + (60 / d) + shares r
let main n = if n > 0 then shares (insert n (insert 3 Leaf)) else 0
