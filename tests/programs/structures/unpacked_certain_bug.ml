(* The slip: a call that raises every time leaves the size written. *)

type t = { mutable data : int array; mutable size : int }

let v = { data = [||]; size = 0 }

let largest () =
  v.size <- max_int;
  v.data <- Array.make max_int 0

let last () = if v.size > 0 then v.data.(v.size - 1) else 0  (* unproved: index *)

let w = { data = [||]; size = 0 }
let two = [| 1; 2 |]

let refill marked =
  w.size <- 2;
  if marked then two.(2) <- 0;  (* refuted: index *)
  w.data <- two

let top () = if w.size > 0 then w.data.(w.size - 1) else 0  (* unproved: index *)
