let steps = [ (fun n -> n + 1); (fun n -> n + 2) ]
let main n = if n > 0 then List.iter (fun step -> assert (step n > 0)) steps
(* flags: --ideal *)
