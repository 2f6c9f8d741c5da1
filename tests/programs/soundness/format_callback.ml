let print format x = Printf.printf format x

let main x =
  let d = ref 1 in
  print "%t" (fun _ -> d := 2);
  x / !d
