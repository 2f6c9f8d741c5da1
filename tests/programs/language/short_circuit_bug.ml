(* fails: is_zero_at [||] 0 *)
let is_zero_at a i = 0 <= i && (i >= Array.length a && a.(i) = 0) (* refuted: index *)
