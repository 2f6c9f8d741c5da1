(* The slip: both functions are measures, but one breaks a precondition and the other overflows. *)
(* fails: second () *)

type t = A of int | B

(*@ val positive : {x:int | 0 < x} -> int *)
let positive x = x

let key = function A x -> positive x | B -> 0  (* refuted: spec *)
let weight = function A _ -> max_int + 1 | B -> 1
let first () = key (A 0)
let second () = assert (weight (A 0) > 0)  (* refuted: assert *)

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
