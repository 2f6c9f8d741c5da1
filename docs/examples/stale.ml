type t = { mutable data : int array }

let clear a = a.data <- [||]

let take a i =
  if 0 <= i && i < Array.length a.data then (clear a; a.data.(i)) else 0
