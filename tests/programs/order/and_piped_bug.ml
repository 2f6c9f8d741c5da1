(* fails: f () *)
let f () = let r = ref 1 in let _ = (r := 0; true) |> (&&) false in 10 / !r (* refuted: divisor *)
