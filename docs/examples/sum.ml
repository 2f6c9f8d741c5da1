let rec sum k = if k < 0 then 0 else let s = sum (k - 1) in s + k

let () = assert (0 <= sum 3)
