let f l =
  (try List.iter (fun x -> if x = 0 then raise Exit) l with Exit -> invalid_arg "zero");
  List.map (fun x -> 10 / x) l
