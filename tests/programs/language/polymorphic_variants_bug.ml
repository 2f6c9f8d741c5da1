(* fails: pick [||] 0 *)
let side i = if i < 0 then `Before else `From i

let pick a i =
  match side i with
  | `From j when 0 <= j && j <= Array.length a -> a.(j) (* refuted: index *)
  | `From _ | `Before -> 0
