(* fails: bucket [| 1 |] 1.0 *)
let[@inline] scale (x : float) (n : int) : int = int_of_float (x *. float_of_int n /. 1.0)

let bucket a x =
  let i = scale x (Array.length a) in
  if 0 <= i && i <= Array.length a then a.(i) else 0 (* refuted: index *)
