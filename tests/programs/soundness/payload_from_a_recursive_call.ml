exception Depth of int

let rec f n =
  try if n > 0 then raise (Depth n) else raise (Depth n)
  with Depth k when n > 0 -> assert (k = n)
