(* The library may raise an exception that it was given. *)
let f () =
  try Printexc.raise_with_backtrace Exit (Printexc.get_callstack 1) with Exit -> 10 / 1
