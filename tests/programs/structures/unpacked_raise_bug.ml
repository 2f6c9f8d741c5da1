(* The slip: the size is written before the argument is tested. *)
(* fails: (try resize 101 with _ -> ()); last () *)

type t = { mutable data : int array; mutable size : int }

let v = { data = [||]; size = 0 }

let resize n =
  v.size <- n;
  if n < 0 || n > 100 then invalid_arg "resize";
  v.data <- Array.make n 0

let last () = if v.size > 0 then v.data.(v.size - 1) else 0  (* refuted: index *)
