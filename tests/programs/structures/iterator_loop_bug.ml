(* The slip: the lane wraps one step late. *)
(* fails: checksum "aaaa" *)

let checksum s =
  let lanes = Array.make 3 0 and lane = ref 0 in
  String.iter
    (fun c ->
      lanes.(!lane) <- Char.code c;  (* refuted: index *)
      incr lane;
      if !lane = 4 then lane := 0)
    s;
  lanes.(!lane)  (* refuted: index *)
