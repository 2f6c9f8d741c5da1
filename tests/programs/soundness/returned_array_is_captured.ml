let f () =
  let a = [| 1 |] in
  let d = a.(0) in
  (a, fun () -> 10 / d)
