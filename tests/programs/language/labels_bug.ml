(* fails: window [| 1; 2 |] *)
let slice ~from ~upto a = Array.sub a from (upto - from) (* refuted: range *)
let window a = slice ~from:(Array.length a) ~upto:0 a
