(* fails: grow [| 1 |] *)
let grow a =
  let n = Array.length a in
  let bigger = Array.make (2 * n) 0 in
  Array.blit a 0 bigger 0 n;
  Array.fill bigger n (n + 1) (-1); (* refuted: range *)
  bigger
