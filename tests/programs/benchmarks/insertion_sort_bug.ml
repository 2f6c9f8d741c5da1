(* The slip: the new element goes after the larger ones. *)

(* Insertion sort of a list. The result is sorted, and has the same elements. *)

(*@ measure elements = [] -> empty | x :: rest -> union (singleton x) (elements rest) *)
(*@ type 'a sorted = [] | hd:'a :: {v:'a | hd <= v} sorted *)

let rec insert x = function
  | [] -> [ x ]
  | y :: rest when y < x -> y :: insert x rest
  | larger -> larger @ [ x ]

(*@ val sort : l:int list -> {v:int sorted | elements v = elements l && len v = len l} *)
let rec sort = function  (* refuted: spec *)
  | [] -> []
  | x :: rest -> insert x (sort rest)
