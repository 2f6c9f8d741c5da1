(*@ val get : {i:int | i < limit} -> int *) (* error: "limit" *)
let get i = i
