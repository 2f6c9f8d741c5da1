(* fails: clamp_get [| 1 |] 5 *)
let clamp_get a i =
  let n = Array.length a in
  if n = 0 then 0
  else
    let j = if i < 0 then 0 else if i >= n then n else i in
    a.(j) (* refuted: index *)
