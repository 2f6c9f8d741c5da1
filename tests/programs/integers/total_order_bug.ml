(* fails: ordered nan nan *)
(* flags: --strict *)
let ordered x y =
  assert (x <= y || y <= x) (* refuted: assert *)
