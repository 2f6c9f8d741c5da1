type formula = Var of int | Not of formula | And of formula * formula

let rec is_flat = function
  | Var _ | Not (Var _) -> true
  | Not _ -> false
  | And (a, b) -> is_flat a && is_flat b

(*@ val negations : int list -> {v:formula | is_flat v} *)
let rec negations = function
  | [] -> Var 0
  | x :: rest -> And (Not (Var x), negations rest)
