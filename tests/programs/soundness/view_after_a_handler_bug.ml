(* fails: f [ 0 ] *)
let f l =
  (try List.iter (fun x -> if x = 0 then raise Exit) l with Exit -> print_endline "zero");
  List.map (fun x -> 10 / x) l (* refuted: divisor *)
