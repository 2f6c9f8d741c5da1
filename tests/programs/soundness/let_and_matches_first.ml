let f o =
  if o = None then raise Exit;
  let (Some x) = o and y = if o = None then raise Exit else 1 in
  x + y
