(* fails: f () *)
let kept = ref [| 1 |]

let make () =
  let a = Array.make 1 1 in
  kept := a;
  a

let f () =
  (make ()).(0) <- 0;
  10 / !kept.(0) (* refuted: divisor *)
