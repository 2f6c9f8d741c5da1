(* The slip: the two parts change places. *)

(* Quicksort of a list. The result is sorted, and has the same elements. *)

(*@ measure elements = [] -> empty | x :: rest -> union (singleton x) (elements rest) *)
(*@ type 'a sorted = [] | hd:'a :: {v:'a | hd <= v} sorted *)

(*@ val sort : l:int list -> {v:int sorted | elements v = elements l && len v = len l} *)
let rec sort = function  (* refuted: spec *)
  | [] -> []
  | pivot :: rest ->
      let smaller, larger = List.partition (fun x -> x < pivot) rest in
      sort larger @ (pivot :: sort smaller)
