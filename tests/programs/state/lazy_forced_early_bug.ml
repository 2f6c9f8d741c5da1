(* fails: f 0 *)
let f b =
  let r = ref 0 in
  let l = lazy (r := 1) in
  match (l, b) with
  | _, 5 -> ()
  | (lazy ()), 1 -> ()
  | _ when assert (!r = 0 || b <> 0); true -> () (* unproved: assert *)
  | _ -> ()
