(* The slip: an allocation that is too large raises between the first two writes of three. *)
(* fails: (try resize max_int with _ -> ()); check () *)

type t = { mutable wanted : int; mutable data : int array; mutable size : int }

(*@ invariant t(v) : v.wanted = v.size *)

let v = { wanted = 0; data = [||]; size = 0 }

let resize n =
  if 0 <= n then begin
    v.wanted <- n;  (* unproved: spec *)
    v.data <- Array.make n 0;
    v.size <- n
  end

let check () = assert (v.wanted = v.size)
