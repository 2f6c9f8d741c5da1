(*@ type 'a sorted = [] | hd:'a :: {v:'a | hd <= v} sorted *)

let rec insert x = function
  | y :: rest when y < x -> y :: insert x rest
  | larger -> x :: larger

(*@ val sort : l:int list -> {v:int sorted | len v = len l} *)
let rec sort = function [] -> [] | x :: rest -> insert x (sort rest)
