let pass a = Array.copy a

let f () =
  let a = [| 1 |] in
  (pass a).(0) <- 0;
  10 / a.(0)
