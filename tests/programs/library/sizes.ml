let gaps a =
  Array.init (max 0 (Array.length a - 1)) (fun i -> a.(i + 1) - a.(i))
