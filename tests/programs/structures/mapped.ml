(* `Array.mapi` ties each result to its index, and passes each element with its own. *)

let diagonal (a : int array) =
  let prefixes = Array.mapi (fun i _ -> Array.sub a 0 (i + 1)) a in
  ArrayLabels.iteri prefixes ~f:(fun i prefix -> print_int prefix.(i))
