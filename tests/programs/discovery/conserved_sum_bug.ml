(* fails: tally [| 0 |] *)
let tally a =
  let low = ref 0 and high = ref 0 in
  for i = 0 to Array.length a - 1 do
    if a.(i) < 0 then incr low else if a.(i) > 0 then incr high
  done;
  assert (!low + !high = Array.length a) (* refuted: assert *)
