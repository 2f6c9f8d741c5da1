(* fails: swap [| 1 |] 0 1 *)
let check a i = if i < 0 || i >= Array.length a then failwith "no such position"

let swap a i j =
  check a i;
  check a i;
  let x = a.(i) in
  a.(i) <- a.(j); (* refuted: index *)
  a.(j) <- x
