(*@ val missing : int -> int *) (* error: "missing" *)
let present i = i + 1
