(* fails: f succ *)
let f (g : int -> int) =
  let r = ref 1 in
  try
    r := 0;
    let _ = g = g in
    r := 1;
    0
  with _ -> 10 / !r (* refuted: divisor *)
