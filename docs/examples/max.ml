let max (x : int) y = if x > y then x else y
let distance a = assert (max a 0 >= 0)
