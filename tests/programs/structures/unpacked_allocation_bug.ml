(* The slip: an array that is too long for OCaml leaves the size written. *)

type t = { mutable data : int array; mutable size : int }

let v = { data = [||]; size = 0 }

let resize n =
  if n >= 0 then begin
    v.size <- n;
    v.data <- Array.make n 0
  end

let last () = if v.size > 0 then v.data.(v.size - 1) else 0  (* unproved: index *)
