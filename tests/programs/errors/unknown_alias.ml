(*@ val next : natural -> int *) (* error: "natural" *)
let next i = i + 1
