(* fails: first_zero [| 0 |] *)
type cursor = { mutable i : int }

let stop c = c.i <- c.i + 1; raise Exit

let first_zero a =
  let c = { i = 0 } in
  try
    while c.i < Array.length a do
      if a.(c.i) = 0 then stop c;
      c.i <- c.i + 1
    done;
    1
  with Exit -> a.(c.i) (* refuted: index *)
