(* fails: extension "a." *)
let extension name =
  match String.rindex_opt name '.' with
  | Some dot -> String.sub name (dot + 1) (String.length name - dot) (* refuted: range *)
  | None -> ""
