(* fails: f () *)
exception Missing = Not_found

let f () =
  let r = ref 0 in
  try
    ignore (List.assoc 1 []);
    r := 1;
    raise Missing
  with Missing -> 10 / !r (* refuted: divisor *)
