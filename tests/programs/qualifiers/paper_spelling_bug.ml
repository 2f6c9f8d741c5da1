(* fails: clear [| 1 |] *)
(* flags: --no-discover --no-default-qualifiers *)
let clear a =
  let rec down i = if i >= 0 then (a.(i) <- 0; down (i - 1)) in (* refuted: index *)
  down (Array.length a)
