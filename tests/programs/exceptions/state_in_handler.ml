let main work =
  let d = ref 1 in
  try
    d := 2;
    work ();
    d := 1;
    0
  with Exit -> 10 / !d
