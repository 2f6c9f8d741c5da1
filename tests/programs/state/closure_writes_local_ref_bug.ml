(* fails: main [ 1 ] *)
let main items =
  let d = ref 1 in
  List.iter (fun _ -> decr d) items;
  10 / !d (* refuted: divisor *)
