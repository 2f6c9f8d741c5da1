let median items =
  let sorted = List.sort compare items in
  if items <> [] then List.nth sorted (List.length items / 2) else 0
