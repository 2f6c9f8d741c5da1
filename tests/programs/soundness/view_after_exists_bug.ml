(* fails: f [ 0; 1 ] *)
let f l =
  if List.exists (fun x -> x <> 0) l then
    List.iter (fun x -> print_int (10 / x)) l (* refuted: divisor *)
