(* fails: share 1 [ 0 ] *)
let share total sizes =
  match List.find_opt (fun size -> size >= 0) sizes with
  | Some size -> total / size (* refuted: divisor *)
  | None -> total
