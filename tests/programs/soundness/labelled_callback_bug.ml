(* fails: f () *)
let f () =
  let r = ref 1 in
  ListLabels.iter ~f:(fun x -> r := x) [ 0 ];
  10 / !r (* refuted: divisor *)
