(* fails: value None *)
let value o = if Option.is_none o then Option.get o else 0 (* refuted: argument *)
