(* fails: ratio (Some 1) (Some 0) *)
let ( let* ) option next = match option with None -> None | Some x -> next x
let nonzero n = if n < 0 then None else Some n

let ratio top bottom =
  let* x = top in
  let* y = bottom in
  let* d = nonzero y in
  Some (x / d) (* refuted: divisor *)
