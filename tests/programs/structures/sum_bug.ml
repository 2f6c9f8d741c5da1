(* The slip: the first element is lost. *)

let rec sum = function [] -> 0 | x :: rest -> x + sum rest

(*@ val rotate : l:int list -> {v:int list | sum v = sum l} *)
let rotate = function [] -> [] | x :: rest -> List.rev (List.rev rest)  (* refuted: spec *)
