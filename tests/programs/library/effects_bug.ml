(* since: 5.0 *)
open Effect.Deep

let table = Array.make 4 0
let cursor = ref 0
let move n = cursor := n

(* The handler may write before it resumes, and may resume with anything. *)
let current (pause : unit Effect.t) =
  if 0 <= !cursor && !cursor < 4 then (Effect.perform pause; table.(!cursor)) else 0 (* unproved: index *)

let asked (ask : int Effect.t) = table.(Effect.perform ask) (* unproved: index *)

(* The result may be the handler's. *)
let handled (pause : unit Effect.t) =
  table.(try_with (fun () -> Effect.perform pause; 0) () { effc = (fun _ -> Some (fun _ -> 9)) }) (* unproved: index *)

(* The rest of the computation runs later, after the test that came before it. *)
let suspended (pause : unit Effect.t) =
  let later = ref ignore and at = ref 0 in
  let work () = at := 0; Effect.perform pause; ignore table.(!at) in (* unproved: index *)
  try_with work () { effc = (fun _ -> Some (fun k -> later := fun () -> continue k (Obj.magic ()))) };
  at := 9;
  !later ()

let resumed (k : (unit, unit) continuation) =
  cursor := 0;
  continue k ();
  table.(!cursor) (* unproved: index *)

(* A fiber's argument is whatever it is resumed with. *)
let fiber () = Effect.Shallow.fiber (fun i -> table.(i)) (* unproved: index *)
(* fails: let module E = struct type _ Effect.t += Pause : unit Effect.t end in suspended E.Pause *)
