(* fails: last [||] *)
let last a = a.(Array.length a - 1) (* refuted: index *)
