(* fails: f () *)
let f () =
  let m = Array.make 2 [| 1 |] in
  let copy = Array.copy m in
  copy.(0).(0) <- 0;
  10 / m.(1).(0) (* refuted: divisor *)
