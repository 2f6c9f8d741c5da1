(* The slip: an earlier row is emptied under another name. *)
(* fails: last 2 *)

let last n =
  if n < 2 || n > 50 then invalid_arg "last";
  let rows = Array.make n [||] in
  let same = rows in
  for i = 0 to n - 1 do
    rows.(i) <- Array.make (i + 1) 1;
    if i > 0 then same.(0) <- [||]
  done;
  rows.(0).(0)  (* refuted: index *)
