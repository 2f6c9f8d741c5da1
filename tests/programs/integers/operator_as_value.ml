(* An operator wraps all the same when it is passed as a value. *)
(* flags: --strict *)
let apply f x y = f x y

let grow n =
  if n < max_int then assert (apply ( + ) n 1 > n)
