(* fails: mean 1 0 *)
let die message =
  prerr_endline message

let mean total count =
  if count = 0 then die "nothing to average";
  total / count (* refuted: divisor *)
