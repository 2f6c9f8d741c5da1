(* fails: shares 1 [ 0 ] *)
let shares total sizes =
  let others, empty = List.partition (fun size -> size = 0) sizes in
  (List.length empty, List.map (fun size -> total / size) others) (* refuted: divisor *)
