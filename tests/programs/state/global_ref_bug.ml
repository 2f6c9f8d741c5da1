(* fails: (set_scale 0; scaled 1) *)
let scale = ref 1
let set_scale n = if n >= 0 then scale := n
let scaled x = x / !scale (* refuted: divisor *)
