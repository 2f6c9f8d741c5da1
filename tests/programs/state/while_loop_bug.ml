(* fails: sum [| 1 |] *)
let sum a =
  let i = ref 0 and total = ref 0 in
  while !i <= Array.length a do
    total := !total + a.(!i); (* refuted: index *)
    incr i
  done;
  !total
