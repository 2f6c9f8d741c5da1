let f x =
  let r = ref 1 in
  match x with
  | 1.0 when r := 2; false -> 0
  | 1. -> 10 / !r
  | _ -> 0
