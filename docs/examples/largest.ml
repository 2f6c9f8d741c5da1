let max x y = if x > y then x else y

let fold n init f =
  let rec loop i acc = if i < n then loop (i + 1) (f i acc) else acc in
  loop 0 init

let largest a = fold (Array.length a) 0 (fun i best -> max a.(i) best)
