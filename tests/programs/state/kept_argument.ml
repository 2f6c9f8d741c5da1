let divider a =
  if Array.length a = 0 || a.(0) = 0 then failwith "divider";
  let d = a.(0) in
  fun () -> 10 / d
