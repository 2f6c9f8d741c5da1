(* fails: f () *)
let f () =
  let r = ref 1 in
  Fun.protect ~finally:(fun () -> r := 0) ignore;
  10 / !r (* refuted: divisor *)
