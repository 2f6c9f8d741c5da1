let count text =
  let seen = Array.make 26 0 in
  String.iter
    (function
      | 'a' .. 'z' as c -> seen.(Char.code c - Char.code 'a') <- 1
      | _ -> ())
    text;
  seen
