let diagonal m =
  Array.mapi (fun i row -> if i < Array.length row then row.(i) else 0) m
