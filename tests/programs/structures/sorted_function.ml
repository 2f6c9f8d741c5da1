let rec is_sorted = function
  | x :: (y :: _ as rest) -> x <= y && is_sorted rest
  | _ -> true

(*@ val insert : int -> {l:int list | is_sorted l} -> {v:int list | is_sorted v} *)
let rec insert x = function
  | [] -> [ x ]
  | y :: rest -> if x <= y then x :: y :: rest else y :: insert x rest
