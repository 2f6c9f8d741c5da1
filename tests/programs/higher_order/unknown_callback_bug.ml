(* fails: choose (fun n -> n) [| 1 |] *)
let choose pick a =
  let i = pick (Array.length a) in
  if i >= 0 && i <= Array.length a then Some a.(i) else None (* refuted: index *)
