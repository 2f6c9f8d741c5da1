(* The slip: the first row is never filled. *)
(* fails: last 2 *)

let last n =
  if n < 2 || n > 50 then invalid_arg "last";
  let rows = Array.make n [||] in
  for i = n - 1 downto 1 do
    rows.(i) <- Array.make (i + 1) 1
  done;
  rows.(0).(0) + rows.(n - 1).(n - 1)  (* refuted: index *)
