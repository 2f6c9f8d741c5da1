(* flags: --ideal *)
type t = { mutable data : int array; mutable size : int }

let last v = if v.size > 0 then v.data.(v.size - 1) else 0

let refill v other =
  let x = if other.size > 0 then other.data.(other.size - 1) else 0 in
  v.data <- [| 0 |];
  v.size <- 1;
  x

let main same =
  let v = { data = [| 1; 2 |]; size = 2 } in
  let other = if same then v else { data = [||]; size = 0 } in
  refill v other + last v
