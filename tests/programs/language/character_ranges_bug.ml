(* fails: count "z" *)
let count text =
  let seen = Array.make 25 0 in
  String.iter
    (function
      | 'a' .. 'z' as c -> seen.(Char.code c - Char.code 'a') <- 1 (* refuted: index *)
      | _ -> ())
    text;
  seen
