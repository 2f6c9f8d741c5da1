(* The slips: the array changes after its bound is taken, and other folds bound nothing. *)
(* fails: changed [|0|] *)

let changed a =
  let high = Array.fold_left max 0 a in
  Array.fill a 0 (Array.length a) 7;
  Array.iter (fun x -> assert (x <= high)) a  (* refuted: assert *)

let wrong_way l =
  let top = List.fold_left min 0 l in
  List.iter (fun x -> assert (x <= top)) l  (* refuted: assert *)

let forgetful l =
  let top = List.fold_left (fun _ x -> max x x) 0 l in
  List.iter (fun x -> assert (x <= top)) l  (* refuted: assert *)

let with_nan () =
  let l = [ 1.0; nan; 0.0 ] in
  let top = List.fold_left max 0.0 l in
  List.iter (fun x -> assert (x <= top)) l  (* refuted: assert *)

let changed_meanwhile a =
  let high = Array.fold_left (fun m x -> Array.fill a 0 (Array.length a) 7; max m x) 0 a in
  Array.iter (fun x -> assert (x <= high)) a  (* refuted: assert *)

let other_measure rows =
  let width = List.fold_left (fun m s -> max m (String.length s / 2)) 0 rows in
  List.map (fun s -> String.make (width - String.length s) ' ') rows  (* refuted: size *)
