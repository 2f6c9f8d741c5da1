(* fails: f succ *)
let f (g : int -> int) =
  let r = ref 0 in
  try
    let _ = min g g in
    r := 2;
    0
  with _ -> 10 / !r (* refuted: divisor *)
