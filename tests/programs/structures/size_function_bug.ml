(* The slip: the root is not counted. *)
(* fails: median (Node (Leaf, 0, Node (Leaf, 0, Leaf))) *)

type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r

let rec nth t i =
  match t with
  | Leaf -> assert false  (* refuted: assert *)
  | Node (l, x, r) ->
      let n = size l in
      if i < n then nth l i else if i = n then x else nth r (i - n)

let median t = if size t > 0 then Some (nth t (size t / 2)) else None
