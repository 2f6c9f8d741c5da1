type cursor = { mutable i : int }

let first_zero a =
  let c = { i = 0 } in
  try
    while c.i < Array.length a do
      if a.(c.i) = 0 then raise Exit;
      c.i <- c.i + 1
    done;
    1
  with Exit -> a.(c.i)
