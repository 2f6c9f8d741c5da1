(* fails: diagonal [| [||] |] *)
let diagonal m =
  Array.mapi (fun i row -> if i < Array.length m then row.(i) else 0) m (* refuted: index *)
