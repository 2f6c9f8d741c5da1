(* The slip: the guard compares the lengths the wrong way round. *)

(* Copy a whole array to the start of another, one element at a time. *)

let copy_prefix n src dst =
  for i = 0 to n - 1 do
    dst.(i) <- src.(i) (* refuted: index *)
  done

let bcopy src dst =
  let n = Array.length src in
  if Array.length dst > n then invalid_arg "bcopy: the destination is too short";
  copy_prefix n src dst
