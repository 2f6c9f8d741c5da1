(* The result follows the argument only when that is positive. *)
let rec steps n = if n <= 0 then 0 else 1 + steps (n - 1)

let check n =
  let taken = steps n in
  assert (if n < 0 then taken = 0 else taken = n)
