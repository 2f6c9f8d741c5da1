(* since: 5.2 *)
(* The cursor is out of bounds between the two writes. *)
let rotate table =
  let n = Array.length table in
  if n = 0 then 0
  else begin
    let cursor = ref 0 in
    let worker = Domain.spawn (fun () -> incr cursor; if !cursor >= n then cursor := 0) in
    let seen = table.(!cursor) in (* unproved: index *)
    Domain.join worker;
    seen
  end

let last (d : int Dynarray.t) =
  let worker = Domain.spawn (fun () -> Dynarray.clear d) in
  let seen = if Dynarray.length d > 0 then Dynarray.get_last d else 0 in (* unproved: argument *)
  Dynarray.iter print_int d; (* unproved: argument *)
  Domain.join worker;
  seen

type range = { mutable low : int; mutable high : int }

(* An invariant between two fields is broken between two writes. *)
let shifted () =
  let r = { low = 0; high = 1 } in
  let worker = Domain.spawn (fun () -> r.low <- 1; r.high <- 2) in
  let width = 10 / (r.high - r.low) in (* unproved: divisor *)
  Domain.join worker;
  width
