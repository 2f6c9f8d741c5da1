(*@ val next : bool -> int *) (* error: "bool" *)
let next i = i + 1
