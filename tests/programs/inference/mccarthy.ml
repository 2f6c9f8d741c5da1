let rec m n = if n > 100 then n - 10 else m (m (n + 11))
let main n = if n <= 101 then assert (m n = 91)
