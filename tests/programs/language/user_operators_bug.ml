(* fails: second [| 1 |] *)
let ( +% ) i n = (i + 1) mod n
let ( .%() ) a i = a.(i) (* refuted: index *)
let second a = if Array.length a = 0 then 0 else a.%(0 +% 2)
