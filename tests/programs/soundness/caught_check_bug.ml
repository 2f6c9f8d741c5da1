(* fails: main 0 *)
let main x =
  let busy = ref 0 in
  (try
     busy := 1;
     if x > 0 then ignore (10 / x) else ignore (10 / x) (* unproved: divisor *);
     busy := 0
   with e -> ignore e);
  assert (!busy = 0) (* refuted: assert *)
