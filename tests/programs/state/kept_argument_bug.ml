(* fails: let a = [| 1 |] in let f = divider a in a.(0) <- 0; f () *)
let divider a =
  if Array.length a = 0 || a.(0) = 0 then failwith "divider";
  fun () -> 10 / a.(0) (* refuted: divisor *)
