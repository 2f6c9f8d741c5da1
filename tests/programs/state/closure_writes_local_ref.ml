let main items =
  let d = ref 1 in
  List.iter (fun _ -> incr d) items;
  10 / !d
