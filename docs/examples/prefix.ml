let clear a n =
  for i = 0 to n - 1 do a.(i) <- 0 done

let reset a k = if 0 <= k && k <= Array.length a then clear a k
