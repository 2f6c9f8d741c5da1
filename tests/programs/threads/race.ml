(* The cursor is read once, so the other thread cannot come between the test and the access. *)
let table = Array.make 4 0
let cursor = ref 0

let current () =
  let i = !cursor in
  if 0 <= i && i < Array.length table then table.(i) else 0

(* No other thread can reach these. *)
let sum () =
  let i = ref 0 and total = ref 0 in
  while !i < Array.length table do
    total := !total + table.(!i);
    incr i
  done;
  !total

type own = { mutable at : int }

let peek r = if 0 <= r.at && r.at < Array.length table then table.(r.at) else 0

let pruned (h : (int, int) Hashtbl.t) = Hashtbl.filter_map_inplace (fun _ x -> Some x) h

let main () =
  let other = Thread.create (fun () -> cursor := 9) () in
  let found = current () + sum () + peek { at = 1 } in
  Thread.join other;
  found
