(* fails: f (fun () -> ref 0) *)
let f (make : unit -> int ref) =
  let a = make () in
  let b = make () in
  a := 1;
  10 / !b + !a (* refuted: divisor *)
