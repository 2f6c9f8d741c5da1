(* fails: main () *)
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

(*@ measure total = Leaf -> 0 | Node (l, x, r) -> total l + x + total r *)
(*@ measure keys = Leaf -> empty | Node (l, x, r) -> union (singleton x) (union (keys l) (keys r)) *)
let debts = Node (Node (Leaf, 0, Leaf), -1, Leaf)
let words = Node (Leaf, "a", Leaf)
let boxed = (Some (Node (Node (Leaf, 5, Leaf), 1, Leaf)), 2)
let missing = Not_found
let steps = 9 :: [ 2; 3 ]
let rec leftmost d t = match t with Leaf -> d | Node (l, x, _) -> leftmost x l
let main () = 10 / leftmost (-1) debts (* refuted: divisor *)
