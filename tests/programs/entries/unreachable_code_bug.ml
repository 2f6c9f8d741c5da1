(* fails: main 0 *)
let main n =
  if n > 0 && n < 0 then
    10 / n (* warning: "reach" *)
  else 1 / n (* refuted: divisor *)
