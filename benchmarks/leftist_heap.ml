(* Priority queues as leftist heaps. No key is below a larger one, each node caches the length of
   its right spine, and that is the shorter of its two. Nothing that is declared bounds a cached
   length, so the proof takes integers to be unbounded. *)
(* flags: --ideal *)

type 'a tree = Empty | Node of int * 'a * 'a tree * 'a tree

let rank = function Empty -> 0 | Node (r, _, _, _) -> r
let rec size = function Empty -> 0 | Node (_, _, l, r) -> 1 + size l + size r

(*@ type 'a heap = Empty | Node of
      {n:int | n = 1 + rank r && rank r <= rank l} * key:'a *
      l:{v:'a | key <= v} heap * r:{v:'a | key <= v} heap *)

let node key a b =
  if rank a >= rank b then Node (rank b + 1, key, a, b) else Node (rank a + 1, key, b, a)

let rec merge a b =
  match (a, b) with
  | Empty, heap | heap, Empty -> heap
  | Node (ra, x, al, ar), Node (rb, y, bl, br) ->
      if x <= y then node x al (merge ar (Node (rb, y, bl, br)))
      else node y bl (merge (Node (ra, x, al, ar)) br)

(*@ val push : int -> h:int heap -> {v:int heap | size v = size h + 1} *)
let push x heap = merge (Node (1, x, Empty, Empty)) heap

(*@ val pop : {h:int heap | 0 < size h} ->
      least:int * {v:{v:int | least <= v} heap | size v = size h - 1} *)
let pop = function
  | Node (_, least, l, r) -> (least, merge l r)
  | Empty -> assert false
