let share total = function
  | Some people when people > 0 -> total / people
  | Some _ | None -> total
