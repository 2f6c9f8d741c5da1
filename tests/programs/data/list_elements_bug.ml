(* fails: gather [| 1 |] *)
let rec range low high = if low > high then [] else low :: range (low + 1) high
let gather a = List.map (fun i -> a.(i)) (range 0 (Array.length a)) (* refuted: index *)
