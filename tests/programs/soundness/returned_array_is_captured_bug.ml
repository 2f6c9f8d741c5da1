(* fails: let a, tenth = f () in a.(0) <- 0; tenth () *)
let f () =
  let a = [| 1 |] in
  (a, fun () -> 10 / a.(0)) (* refuted: divisor *)
