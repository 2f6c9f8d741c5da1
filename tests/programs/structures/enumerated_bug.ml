(* The slip: a cut lies past its index. *)
(* fails: prefixes "a" *)

let prefixes s =
  let cuts = Array.init (String.length s) (fun i -> i + 1) in
  Array.iteri (fun i cut -> print_string (String.sub s cut (i - cut))) cuts  (* refuted: range *)
