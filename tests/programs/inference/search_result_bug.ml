(* fails: replace [||] 1 2 *)
let index_of a x =
  let rec from i = if i >= Array.length a then -1 else if a.(i) = x then i else from (i + 1) in
  from 0

let replace a old fresh =
  let i = index_of a old in
  if i <> 0 then a.(i) <- fresh (* refuted: index *)
