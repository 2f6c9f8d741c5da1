(* fails: shares 1 *)
let shares n =
  if n < 1 || n > 50 then invalid_arg "shares";
  let parts = Array.make n 0 and i = ref (n - 1) in
  while !i > 0 do
    parts.(!i) <- !i + 1;
    decr i
  done;
  Array.map (fun d -> 100 / d) parts (* refuted: divisor *)
