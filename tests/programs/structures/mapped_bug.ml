(* The slip: each prefix stops short of its index. *)
(* fails: diagonal [|0|] *)

let diagonal (a : int array) =
  let prefixes = Array.mapi (fun i _ -> Array.sub a 0 i) a in
  ArrayLabels.iteri prefixes ~f:(fun i prefix -> print_int prefix.(i))  (* refuted: index *)

(* The callback changes an element that it has yet to be given. *)
let overwritten () =
  let a = Array.init 2 (fun i -> i) in
  let b = Array.mapi (fun _ x -> a.(1) <- 5; x) a in
  assert (b.(1) = 1)  (* refuted: assert *)
