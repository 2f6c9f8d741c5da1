(* The slip: the loop runs one step too far. *)

(* The dot product of two integer vectors of the same length. *)

let dotprod u w =
  let n = Array.length u in
  if Array.length w <> n then invalid_arg "dotprod: the lengths differ";
  let rec loop i sum =
    if i > n then sum
    else loop (i + 1) (sum + (u.(i) * w.(i))) in (* refuted: index *) (* unproved: index *)
  loop 0 0
