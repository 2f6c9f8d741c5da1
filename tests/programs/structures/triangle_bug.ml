(* The slip: a short row is put in the place of a long one. *)
(* fails: corner 2 *)

let corner n =
  if n <= 0 || n > 1000 then invalid_arg "corner";
  let rows = Array.init n (fun i -> Array.make (i + 1) 0) in
  rows.(n - 1) <- rows.(0);
  for i = 0 to n - 1 do
    rows.(i).(i) <- 1  (* refuted: index *)
  done;
  rows.(n - 1).(n - 1)  (* unproved: index *)
