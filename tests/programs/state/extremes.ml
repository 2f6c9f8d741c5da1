(* `fold_left max` and `fold_left min` bound every element. *)

let largest a = Array.fold_left max 0 a

let histogram a =
  let low = Array.fold_left Int.min 0 a in
  let high = largest a in
  if low < -1000 || high > 1000 then invalid_arg "histogram";
  let counts = Array.make (high - low + 1) 0 in
  Array.iter (fun x -> counts.(x - low) <- counts.(x - low) + 1) a

let gaps l =
  let top = List.fold_left (fun m x -> max x m) 0 l in
  List.iter (fun (x : int) -> assert (x <= top)) l

let pad rows =
  let width = List.fold_left (fun m s -> max m (String.length s)) 0 rows in
  List.map (fun s -> s ^ String.make (width - String.length s) ' ') rows
