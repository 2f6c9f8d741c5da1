(* The second list of List.partition has failed the test. *)
let shares total sizes =
  let empty, others = List.partition (fun size -> size = 0) sizes in
  (List.length empty, List.map (fun size -> total / size) others)
