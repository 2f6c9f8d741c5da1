let table = Array.make 4 0
let cursor = ref 0
let () = Sys.set_signal Sys.sigusr1 (Sys.Signal_handle (fun _ -> cursor := 9; raise Exit))
let current () = if !cursor < 4 then table.(!cursor) else 0 (* unproved: index *)

(* The handler's exception may come between the two writes. *)
let interrupted () =
  let i = ref 0 in
  (try i := 9; i := 0 with Exit -> ());
  table.(!i) (* unproved: index *)

let finalised = ref 0

let collected () =
  Gc.finalise_last (fun () -> finalised := 9) (ref 0); (* unproved: argument *)
  if !finalised < 4 then (Gc.full_major (); table.(!finalised)) else 0 (* unproved: index *)
(* fails: collected () *)
