(* fails: middle [||] *)
let middle a =
  let position = lazy (Array.length a / 2) in
  if Array.length a >= 0 then a.(Lazy.force position) else 0 (* refuted: index *)
