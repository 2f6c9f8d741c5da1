(* What List.find_opt finds has passed its test. *)
let share total sizes =
  match List.find_opt (fun size -> size > 0) sizes with
  | Some size -> total / size
  | None -> total
