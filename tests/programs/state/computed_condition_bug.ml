(* The slip: each place changes, by another name, between the condition and its use. *)
(* fails: ratio [|1|] 0 *)

type counter = { mutable limit : int }

let below c i = i >= 0 && i < c.limit

let share c i =
  let ok = below c i and same = List.hd [ c ] in
  same.limit <- 0;
  if ok then 100 / c.limit else 0  (* refuted: divisor *)

let after_callback c i f =
  let ok = below c i in
  f ();
  if ok then 100 / c.limit else 0  (* refuted: divisor *)

let other_way c i = if below c i then 0 else 100 / c.limit  (* refuted: divisor *)

let in_turns c i =
  let ok = below c i in
  for _ = 0 to 1 do
    if ok then print_int (100 / c.limit);  (* refuted: divisor *)
    c.limit <- 0
  done

let ratio a i =
  let usable = i >= 0 && i < Array.length a && a.(i) > 0 in
  Array.fill a 0 (Array.length a) 0;
  if usable then 100 / a.(i) else 0  (* refuted: divisor *)

(* Nothing is ever in it, which says nothing of the path that did not look. *)
let empty i =
  let a : int array = [||] in
  let found = i >= 0 && i < Array.length a && a.(i) > 0 in  (* warning: "reach" *)
  if not found then assert (i > 0)  (* refuted: assert *)
