(* fails: f () *)
let pass a = a

let f () =
  let a = [| 1 |] in
  (pass a).(0) <- 0;
  10 / a.(0) (* refuted: divisor *)
