(* fails: main (fun () -> raise Exit) *)
let main work =
  let d = ref 1 in
  try
    d := 0;
    work ();
    d := 1;
    0
  with Exit -> 10 / !d (* refuted: divisor *)
