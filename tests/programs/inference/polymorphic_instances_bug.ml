(* fails: main [| 1 |] *)
let choose flag x y = if flag then x else y

let main a =
  let n = Array.length a in
  assert (choose (n > 3) (-1) (-2) < 0);
  if n > 0 then a.(choose (n > 3) 0 n) else 0 (* refuted: index *)
