(* type: root : parent:{v:int | 0 <= v && v <= index} array -> {i:int | 0 <= i && i < len parent} -> {v:int | 0 <= v && v <= i} *)
let rec root parent i = if parent.(i) = i then i else (assert (parent.(i) < i); root parent parent.(i))

let main n i =
  if 0 <= i && i < n then root (Array.init n (fun j -> j / 2)) i else 0
