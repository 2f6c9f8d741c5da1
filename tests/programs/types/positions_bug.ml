(* fails: main 3 0 *)
let rec root parent i = if parent.(i) = i then i else (assert (parent.(i) < i); root parent parent.(i)) (* refuted: assert *)

let main n i =
  if 0 <= i && i < n then root (Array.init n (fun j -> (j + 2) mod n)) i else 0
