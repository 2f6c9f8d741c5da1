(* type: stored : t:tree -> {v:int | v = height t} *)
(* type: check : t:(tree with Node of left:tree * {right:tree | height left <= height right} * {h:int | height right < h}) -> unit *)
(* flags: --ideal *)
type tree = Leaf | Node of tree * tree * int

(*@ measure height = Leaf -> 0 | Node (_, _, h) -> h *)
let stored t = match t with Leaf -> 0 | Node (_, _, h) -> h

let node l r =
  let hl = stored l and hr = stored r in
  Node (l, r, if hl < hr then hr + 1 else hl + 1)

let rec full n = if n <= 0 then Leaf else let t = full (n - 1) in node t t

let rec check t =
  match t with
  | Leaf -> ()
  | Node (l, r, h) ->
      assert (stored l < h && stored l <= stored r + 1);
      check l;
      check r

let main n = check (full n)
