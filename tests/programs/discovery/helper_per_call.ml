(* Each call of the helper needs a loop invariant of its own. *)
let last_of (items : int list) =
  let rec go last = function [] -> last | item :: rest -> go item rest in
  go 0 items

let signs () =
  assert (last_of [ 1; 2 ] >= 0);
  assert (last_of [ -1; -2 ] <= 0)
