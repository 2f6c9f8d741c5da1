type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec size = function Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r

(*@ val nth : t:'a tree -> {i:int | 0 <= i < size t} -> 'a *)
let rec nth t i =
  match t with
  | Leaf -> assert false
  | Node (l, x, r) ->
      let n = size l in
      if i < n then nth l i else if i = n then x else nth r (i - n)
