(* fails: keep_positive [| 1 |] *)
let keep_positive a =
  let kept = ref 1 in
  for i = 0 to Array.length a - 1 do
    if a.(i) > 0 then incr kept
  done;
  Array.sub a 0 !kept (* refuted: range *)
