(* The slip: a row is read before its turn. *)
(* fails: middle 4 *)

let middle n =
  if n < 1 || n > 50 then invalid_arg "middle";
  let rows = Array.make n [||] in
  for i = 0 to n - 1 do
    rows.(i) <- Array.make (i + 1) 1;
    for j = 1 to i - 1 do
      rows.(i).(j) <- rows.(i - 1).(j - 1) + rows.(min (i + 1) (n - 1)).(j)  (* refuted: index *)
    done
  done;
  rows.(n - 1).(n / 2)
