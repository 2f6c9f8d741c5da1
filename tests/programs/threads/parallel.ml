(* since: 5.2 *)
(* What every write keeps true is still known, and so are the lengths of arrays. *)
let rotate table =
  let n = Array.length table in
  if n = 0 then 0
  else begin
    let cursor = ref 0 in
    let worker = Domain.spawn (fun () -> cursor := (!cursor + 1) mod n) in
    let seen = table.(!cursor) in
    Domain.join worker;
    seen
  end

let last (d : int Dynarray.t) =
  let worker = Domain.spawn (fun () -> 1) in
  let seen = if Dynarray.length d > 0 then Dynarray.get_last d else 0 in
  seen + Domain.join worker
