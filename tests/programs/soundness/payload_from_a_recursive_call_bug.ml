(* fails: f 1 *)
exception Depth of int

let rec f n =
  try if n > 0 then f (n - 1) else raise (Depth n)
  with Depth k when n > 0 -> assert (k = n) (* refuted: assert *)
