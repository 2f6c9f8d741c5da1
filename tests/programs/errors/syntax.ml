let fine = 1
let broken x = if x then else 2 (* error: "else" *)
