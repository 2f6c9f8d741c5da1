(* The slip: an equal key is inserted again. *)

type tree = Leaf | Node of tree * int * tree

(*@ type bst = Leaf | Node of
      (bst with Node of _ * {k:int | k < key} * _) * key:int *
      (bst with Node of _ * {k:int | key < k} * _) *)

(*@ val insert : int -> bst -> bst *)
let rec insert x = function  (* refuted: spec *)
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, k, r) as t ->
      if x < k then Node (insert x l, k, r) else if x >= k then Node (l, k, insert x r) else t
