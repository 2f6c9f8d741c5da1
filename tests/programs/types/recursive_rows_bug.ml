(* Every pass must stop at a type that recurs through a polymorphic variant. *)
(* fails: first [||] *)
type forest = [ `Tree of int * forest ] list
type 'a stream = unit -> [ `Nil | `Cons of 'a * 'a stream ]
type nest = [ `In of nest ] array
type tree = Leaf | Node of tree * int * tree

let rec count (f : forest) = List.fold_left (fun n (`Tree (_, f)) -> n + count f) 1 f
let same (a : forest) b = a = b
let head (s : _ stream) = match s () with `Nil -> None | `Cons (x, _) -> Some x
let rec left (f : forest) = function Leaf -> Leaf | Node (l, k, _) -> Node (left f l, k, Leaf)
let first (a : nest) = a.(0) (* refuted: index *)
