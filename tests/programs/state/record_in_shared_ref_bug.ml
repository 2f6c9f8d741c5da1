(* fails: slope 1234 *)
type point = { x : int; y : int }

let slope k =
  let resets = ref 0 in
  let p = ref { x = 0; y = 1 } in
  let reset () = resets := 1; p := { x = 0; y = 0 } in
  if k * k = 1522756 then reset ();
  10 / !p.y (* unproved: divisor *)
