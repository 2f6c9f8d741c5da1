(* fails: select [| 1 |] [ 0; 1 ] *)
let select a positions =
  if List.exists (fun i -> 0 <= i && i < Array.length a) positions then
    List.map (fun i -> a.(i)) positions (* refuted: index *)
  else []
