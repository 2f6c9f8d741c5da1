(* The slip: what is left of the longer half is dropped. *)

(* Merge sort of a list. The result is sorted, and has the same elements. *)

(*@ measure elements = [] -> empty | x :: rest -> union (singleton x) (elements rest) *)
(*@ type 'a sorted = [] | hd:'a :: {v:'a | hd <= v} sorted *)

let rec halve = function
  | [] -> ([], [])
  | x :: rest ->
      let front, back = halve rest in
      (x :: back, front)

let rec merge xs ys =
  match (xs, ys) with
  | [], _ | _, [] -> []
  | x :: xs', y :: ys' ->
      if x <= y then x :: merge xs' (y :: ys') else y :: merge (x :: xs') ys'

(*@ val sort : l:int list -> {v:int sorted | elements v = elements l && len v = len l} *)
let rec sort = function  (* refuted: spec *)
  | [] -> []
  | [ x ] -> [ x ]
  | l ->
      let front, back = halve l in
      merge (sort front) (sort back)
