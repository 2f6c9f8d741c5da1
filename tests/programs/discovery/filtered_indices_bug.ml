(* fails: pick [||] [ 0 ] *)
let pick a indices =
  let valid = List.filter (fun i -> 0 <= i && i <= Array.length a) indices in
  List.map (fun i -> a.(i)) valid (* refuted: index *)
