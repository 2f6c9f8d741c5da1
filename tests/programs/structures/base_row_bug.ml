(* The slips: the first row is emptied again, by the loop or through another name. *)
(* fails: by_the_loop 0 *)

let by_the_loop n =
  if n < 0 || n > 500 then invalid_arg "by_the_loop";
  let t = Array.make (n + 1) [||] in
  t.(0) <- [| 1 |];
  for i = 0 to n do t.(i) <- Array.make i 0 done;
  t.(0).(0)  (* refuted: index *)

let by_an_alias n =
  if n < 0 || n > 500 then invalid_arg "by_an_alias";
  let t = Array.make (n + 1) [||] in
  let same = List.hd [ t ] in
  t.(0) <- [| 1 |];
  for i = 1 to n do t.(i) <- [| 1 |]; same.(i - 1) <- [||] done;
  t.(0).(0)  (* refuted: index *)

(* The value that was set has a term for its exception, and the array's type has none. *)
let beside_an_exception n =
  if n < 1 || n > 500 then invalid_arg "beside_an_exception";
  let t = Array.make (n + 1) (Exit, 5, 5) in
  t.(0) <- (Exit, 5, 0);
  for i = 1 to n do t.(i) <- (Exit, 5, 5) done;
  let _, _, last = t.(0) in
  1 / last  (* refuted: divisor *)
