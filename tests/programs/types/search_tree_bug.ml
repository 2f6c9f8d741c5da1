(* fails: share [] *)
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let rec add x t =
  match t with
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, k, r) ->
      if x < k then Node (add x l, k, r) else if k < x then Node (l, k, add x r) else t

let rec of_list items = match items with [] -> Leaf | x :: rest -> add x (of_list rest)
let rec size t = match t with Leaf -> 0 | Node (l, _, r) -> size l + 1 + size r
let share items = 100 / size (of_list items) (* refuted: divisor *)
