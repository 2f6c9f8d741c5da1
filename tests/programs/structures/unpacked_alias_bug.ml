(* The slip: a record that may be the same one is read between the writes. *)
(* fails: main true *)

(* flags: --ideal *)
type t = { mutable data : int array; mutable size : int }

let last v = if v.size > 0 then v.data.(v.size - 1) else 0  (* unproved: index *)

let refill v other =
  v.data <- [| 0 |];
  let x = if other.size > 0 then other.data.(other.size - 1) else 0 in  (* refuted: index *)
  v.size <- 1;
  x

let main same =
  let v = { data = [| 1; 2 |]; size = 2 } in
  let other = if same then v else { data = [||]; size = 0 } in
  refill v other + last v
