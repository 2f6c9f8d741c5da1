type 'a nested = Flat of 'a | Deep of ('a * 'a) nested
(*@ val f : {v:int | 0 < v} nested -> int *) (* error: "not tracked" *)
let f (x : int nested) = 1
