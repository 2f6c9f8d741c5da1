let first_two items =
  if List.length items > 1 then
    let x :: y :: _ = items in
    x + y
  else 0
