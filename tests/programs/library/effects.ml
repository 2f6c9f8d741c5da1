(* since: 5.0 *)
open Effect.Deep

let table = Array.make 4 0
let cursor = ref 0
let move n = cursor := n

(* No handler can reach a local ref, or change a variable. *)
let sum (pause : unit Effect.t) =
  let i = ref 0 and total = ref 0 in
  while !i < Array.length table do
    Effect.perform pause;
    total := !total + table.(!i);
    incr i
  done;
  !total

let current (pause : unit Effect.t) =
  Effect.perform pause;
  if 0 <= !cursor && !cursor < 4 then table.(!cursor) else 0

let cancelled work =
  let i = try_with work () { effc = (fun _ -> Some (fun k -> discontinue k Exit)) } in
  table.(i land 3)
