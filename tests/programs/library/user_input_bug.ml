let main names =
  let choice = read_int () in
  if 1 <= choice && choice <= Array.length names then names.(choice) else "" (* refuted: index *)
