(* fails: total [| 1 |] *)
let fold_range low high init f =
  let rec go i acc = if i <= high then go (i + 1) (f acc i) else acc in
  go low init

let total a = fold_range 0 (Array.length a) 0 (fun sum i -> sum + a.(i)) (* refuted: index *)
