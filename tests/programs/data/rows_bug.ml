(* fails: trace 1 *)
let trace n =
  if n < 0 then failwith "trace";
  let m = Array.make_matrix (n + 1) n 1 in
  let sum = ref 0 in
  Array.iteri (fun i row -> sum := !sum + row.(i)) m; (* refuted: index *)
  !sum
(* flags: --ideal *)
