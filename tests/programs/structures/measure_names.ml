type t = A of int | B

let tag = function A _ -> 1 | B -> 0
let len = function A _ -> 0 | B -> 1
let is_A = function A _ -> false | B -> true
let rec all = function [] -> true | x :: rest -> is_A x && all rest

let inverse () = match A 1 with A x -> 1 / x | B -> 0
let same () = assert (A 1 = A 1)

(*@ val some : unit -> {l:t list | all l} *)
let some () = [ B ]

(*@ val deep : {v:int | v <= index} array -> unit *)
let deep _ = ()
