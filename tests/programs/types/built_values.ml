(* type: debts : {v:{v:int | v = -1 || v = -7} tree | total v = -8 && keys v = union (singleton (-1)) (singleton (-7))} *)
(* type: words : {v:{v:string | len v = 1} tree | is_Node v} *)
(* type: boxed : {x:{v:{v:int | 0 < v && v <= 5} tree | is_Node v} option | is_Some x} * {y:int | y = 2} *)
(* type: missing : exn *)
(* type: steps : {v:{v:int | 2 <= v && v <= 9} list | len v = 3} *)
(* type: leftmost : d:'a -> t:'a tree -> 'a *)
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

(*@ measure total = Leaf -> 0 | Node (l, x, r) -> total l + x + total r *)
(*@ measure keys = Leaf -> empty | Node (l, x, r) -> union (singleton x) (union (keys l) (keys r)) *)
let debts = Node (Node (Leaf, -7, Leaf), -1, Leaf)
let words = Node (Leaf, "a", Leaf)
let boxed = (Some (Node (Node (Leaf, 5, Leaf), 1, Leaf)), 2)
let missing = Not_found
let steps = 9 :: [ 2; 3 ]
let rec leftmost d t = match t with Leaf -> d | Node (l, x, _) -> leftmost x l
let main () = 10 / leftmost (-1) debts
