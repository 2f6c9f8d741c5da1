(* An even index below an even length has a successor. *)
let sum_pairs a =
  let n = Array.length a in
  if n mod 2 <> 0 then invalid_arg "sum_pairs";
  let rec go i sum =
    if i >= n then sum
    else go (i + 2) (sum + a.(i + 1))
  in
  go 0 0
