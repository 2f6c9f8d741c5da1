(* fails: f () *)
let f () = let r = ref 1 in let _ = Stdlib.(( || )) true (r := 0; true) in 10 / !r (* refuted: divisor *)
