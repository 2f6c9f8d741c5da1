(* flags: --front-end ocaml *)
(* The compiler calls the index of `for _ = ...` by this name, and so may a program. *)
let total () =
  let _for = 1 in
  for _for = 0 to 1 do ignore (1 / _for) done (* refuted: divisor *)

(* Only later versions of OCaml have `to_list` in a set. *)
let first () : int =
  let to_list _ = [ 1 ] in
  let open Set.Make (Int) in
  match to_list empty with n :: _ -> n | [] -> 0
