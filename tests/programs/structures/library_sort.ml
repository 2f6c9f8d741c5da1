let gaps l =
  let rec between = function
    | x :: (y :: _ as rest) -> Array.make (y - x) 0 :: between rest
    | _ -> []
  in
  between (List.sort compare (List.filter (fun x -> x >= 0) l))
