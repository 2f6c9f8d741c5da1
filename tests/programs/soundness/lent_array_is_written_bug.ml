(* fails: f [| 1; 1 |] *)
let f a =
  if Array.length a > 1 && Array.for_all (fun x -> x > 0) a then
    Array.iter (fun x -> a.(1) <- 0; print_int (10 / x)) a (* refuted: divisor *)
