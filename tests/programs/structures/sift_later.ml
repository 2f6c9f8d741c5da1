type heap = { mutable items : int array; mutable size : int }

let rec walk h i = if i >= 0 then h.items.(i) + walk h (i - 1) else 0

let main n =
  let h = { items = [| 1; 2 |]; size = 2 } in
  let last = h.size - 1 in
  let total = walk h last in
  if n > 0 then begin
    h.items <- [||];
    h.size <- 0
  end;
  total
