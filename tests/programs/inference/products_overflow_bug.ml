(* fails: square 2147483648 *)
let square n = if 0 <= n then assert (n * n >= 0) (* refuted: assert *)
