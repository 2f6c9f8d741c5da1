(* Integers are totally ordered, but a type variable may hold nan. *)
(* flags: --strict *)
let ordered (x : int) y =
  assert (x <= y || y <= x)
