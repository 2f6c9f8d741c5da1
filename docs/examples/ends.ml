let get a i = a.(i)

let first a = if Array.length a > 0 then get a 0 else 0

let last a = get a (Array.length a - 1)
