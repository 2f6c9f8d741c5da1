(* fails: g () *)
let f ?(a = 1) ~b ~c () = 10 / a (* refuted: divisor *)
let g () = let r = ref 1 in let h = f ~a:!r ~c:1 in r := 0; h ~b:1 ()
