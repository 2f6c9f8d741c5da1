(* fails: main (-1) 0 *)
exception Negative of int

let main n d =
  if n > 100 then invalid_arg "too large";
  if n = 100 then raise Not_found;
  try if n < 0 then raise (Negative n) else n
  with Negative k -> if d = 0 then k / d else k (* refuted: divisor *)
