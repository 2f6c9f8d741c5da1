let select a positions =
  if List.for_all (fun i -> 0 <= i && i < Array.length a) positions then
    List.map (fun i -> a.(i)) positions
  else []
