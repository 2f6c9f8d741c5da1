let f r =
  match Some r with
  | Some { contents = 0 } -> 0
  | _ when !r > 10 -> 0
  | Some { contents = n } -> 10 / n
  | None -> 0
