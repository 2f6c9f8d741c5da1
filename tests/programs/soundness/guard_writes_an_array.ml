let f a =
  match a with
  | [| 0 |] -> 0
  | _ when Array.length a > 1 -> 0
  | [| n |] -> 10 / n
  | _ -> 0
