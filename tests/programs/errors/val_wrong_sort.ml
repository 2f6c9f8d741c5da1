(*@ val next : {i:int | 0 < len i} -> int *) (* error: "len" *)
let next i = i + 1
