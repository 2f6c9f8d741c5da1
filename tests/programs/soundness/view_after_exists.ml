let f l =
  if not (List.exists (fun x -> x = 0) l) then
    List.iter (fun x -> print_int (10 / x)) l
