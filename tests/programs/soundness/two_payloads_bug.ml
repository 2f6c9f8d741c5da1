(* fails: f () *)
type ticket = Ticket of int

let counter = ref 0
let next () = incr counter; Ticket !counter

let f () =
  let first = next () in
  let (Ticket a) = first in
  let (Ticket b) = next () in
  assert (a = b) (* refuted: assert *)
