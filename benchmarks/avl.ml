(* Sets as AVL trees. Each stays a search tree, balanced, and with its heights rightly cached.
   Nothing that is declared bounds a cached height, so the proof takes integers to be unbounded. *)
(* flags: --ideal *)

type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree * int

let height = function Leaf -> 0 | Node (_, _, _, h) -> h

(*@ type 'a avl = Leaf | Node of
      l:{v:'a | v < key} avl * key:'a * r:{v:'a | key < v} avl *
      {h:int | h = 1 + max (height l) (height r) && 0 < h && abs (height l - height r) <= 1} *)

let node l key r = Node (l, key, r, 1 + max (height l) (height r))

let balance l key r =
  if height l > height r + 1 then
    match l with
    | Node (ll, lk, lr, _) when height ll >= height lr -> node ll lk (node lr key r)
    | Node (ll, lk, Node (ml, mk, mr, _), _) -> node (node ll lk ml) mk (node mr key r)
    | _ -> assert false
  else if height r > height l + 1 then
    match r with
    | Node (rl, rk, rr, _) when height rr >= height rl -> node (node l key rl) rk rr
    | Node (Node (ml, mk, mr, _), rk, rr, _) -> node (node l key ml) mk (node mr rk rr)
    | _ -> assert false
  else node l key r

(*@ val add : int -> int avl -> int avl *)
let rec add x = function
  | Leaf -> Node (Leaf, x, Leaf, 1)
  | Node (l, key, r, _) as tree ->
      if x < key then balance (add x l) key r
      else if x > key then balance l key (add x r)
      else tree

(* The least key of the tree with these parts, and the rest of that tree. *)
let rec take_least l key r =
  match l with
  | Leaf -> (key, r)
  | Node (ll, lk, lr, _) ->
      let least, rest = take_least ll lk lr in
      (least, balance rest key r)

(*@ val remove : int -> int avl -> int avl *)
let rec remove x = function
  | Leaf -> Leaf
  | Node (l, key, r, _) when x < key -> balance (remove x l) key r
  | Node (l, key, r, _) when x > key -> balance l key (remove x r)
  | Node (l, _, Leaf, _) -> l
  | Node (l, _, Node (rl, rk, rr, _), _) ->
      let least, rest = take_least rl rk rr in
      balance l least rest
