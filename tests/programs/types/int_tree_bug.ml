(* fails: main [1; 1] *)
type tree = Leaf | Node of tree * int * tree

let rec add x t =
  match t with
  | Leaf -> Node (Leaf, x, Leaf)
  | Node (l, k, r) ->
      if x <= k then Node (add x l, k, r) else if k < x then Node (l, k, add x r) else t

let rec of_list items = match items with [] -> Leaf | x :: rest -> add x (of_list rest)

let rec check t =
  match t with
  | Leaf -> ()
  | Node (l, k, r) ->
      (match l with Leaf -> () | Node (_, below, _) -> assert (below < k)); (* refuted: assert *)
      check l;
      check r

let main items = check (of_list items)
