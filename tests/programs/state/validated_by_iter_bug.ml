(* fails: shares [ 0 ] *)
let shares parts =
  List.iter (fun d -> if d < 0 then failwith "not positive") parts;
  List.map (fun d -> 100 / d) parts (* refuted: divisor *)
