(* type: insert : x:'a -> l:('a list with hd:'a :: {v:'a | hd <= v} list) -> {v:('a list with hd:'a :: {v:'a | hd <= v} list) | len v = len l + 1} *)
(* type: sort : l:'a list -> {v:('a list with hd:'a :: {v:'a | hd <= v} list) | len v = len l} *)
let rec insert x l =
  match l with
  | [] -> [ x ]
  | y :: rest -> if x <= y then x :: l else y :: insert x rest

let rec sort l = match l with [] -> [] | x :: rest -> insert x (sort rest)
let least l = if l = [] then None else Some (List.hd (sort l))
