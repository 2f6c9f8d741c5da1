(* A condition that is computed as a value still tells of the places that only one path read. *)

type counter = { mutable limit : int }

let below c i = i >= 0 && i < c.limit
let share c i = if below c i then 100 / c.limit else 0
let both c d i = if below c i && below d i then (100 / c.limit) land (100 / d.limit) else 0

let ratio a i =
  let usable = i >= 0 && i < Array.length a && a.(i) > 0 in
  if usable then 100 / a.(i) else 0
