(* The slip: one of the four rotations is missing. *)

(* Sets as red-black trees, after Okasaki. Each stays a search tree in which no red node has a red
   child, and all paths have as many black nodes. *)

type 'a tree = Leaf | Red of 'a tree * 'a * 'a tree | Black of 'a tree * 'a * 'a tree

(*@ measure blacks = Leaf -> 0 | Red (l, _, _) -> blacks l | Black (l, _, _) -> 1 + blacks l *)
(*@ measure coloured =
      | Leaf -> true
      | Red (l, _, r) -> coloured l && coloured r && not (is_Red l) && not (is_Red r)
      | Black (l, _, r) -> coloured l && coloured r *)
(*@ type 'a even = Leaf
      | Red of l:{v:'a | v < key} even * key:'a * {r:{v:'a | key < v} even | blacks r = blacks l}
      | Black of l:{v:'a | v < key} even * key:'a * {r:{v:'a | key < v} even | blacks r = blacks l} *)
(*@ type 'a set = {v:'a even | coloured v} *)

let balance l key r =
  match (l, key, r) with
  | Red (Red (a, x, b), y, c), z, d
  | Red (a, x, Red (b, y, c)), z, d
  | a, x, Red (b, y, Red (c, z, d)) -> Red (Black (a, x, b), y, Black (c, z, d))
  | _ -> Black (l, key, r)

let rec insert x = function
  | Leaf -> Red (Leaf, x, Leaf)
  | Red (l, key, r) as tree ->
      if x < key then Red (insert x l, key, r)
      else if x > key then Red (l, key, insert x r)
      else tree
  | Black (l, key, r) as tree ->
      if x < key then balance (insert x l) key r
      else if x > key then balance l key (insert x r)
      else tree

(*@ val add : int -> int set -> int set *)
let add x tree =  (* refuted: spec *)
  match insert x tree with
  | Red (l, key, r) | Black (l, key, r) -> Black (l, key, r)
  | Leaf -> assert false
