(* fails: main 1 *)
(* flags: --no-discover --no-default-qualifiers *)
let rec add x y = if x <= 0 then y else 2 + add (x - 1) y
let rec positive n = if n > 9 then true else positive (n + 1)
let rec climb i = if i >= 7 then i else climb (i + 1)

let main n =
  assert (positive n);
  assert (climb 0 = 7);
  if n >= 0 then assert (add n 5 = n + 5) (* refuted: assert *)
