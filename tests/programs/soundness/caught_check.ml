let main x =
  let busy = ref 0 in
  (try
     busy := 1;
     if x > 0 then ignore (10 / x);
     busy := 0
   with e -> ignore e; busy := 0);
  assert (!busy = 0)
