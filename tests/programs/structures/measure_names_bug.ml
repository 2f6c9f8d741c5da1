(* The slip: each of these would hold if the functions were the built-in measures of their names. *)
(* fails: inverse () *)

type t = A of int | B

let tag = function A _ -> 1 | B -> 0
let len = function A _ -> 0 | B -> 1
let is_A = function A _ -> false | B -> true
let rec all = function [] -> true | x :: rest -> is_A x && all rest

let inverse () = match A 0 with A x -> 1 / x | B -> 0  (* refuted: divisor *)
let same () = assert (A 1 = A 2)  (* refuted: assert *)

(*@ val some : unit -> {l:t list | all l} *)
let some () = [ A 1 ]  (* refuted: spec *)

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
