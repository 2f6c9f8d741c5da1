let f () =
  let r = ref 1 in
  ListLabels.iter ~f:(fun x -> r := x) [ 2 ];
  10 / !r
