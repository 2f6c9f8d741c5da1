(* What an unsupported definition passes to a helper is not known. *)
let share d = 10 / d (* unproved: divisor *)
let main () = share 2
let widget = object method run = share 0 end (* unsupported: "object" *)
