(* fails: share 1 (Some 0) *)
let share total = function
  | Some people when people >= 0 -> total / people (* refuted: divisor *)
  | Some _ | None -> total
