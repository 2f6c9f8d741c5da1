(* fails: grow max_int *)
(* flags: --strict *)
let apply f x y = f x y

let grow n =
  if n <= max_int then assert (apply ( + ) n 1 > n) (* refuted: assert *)
