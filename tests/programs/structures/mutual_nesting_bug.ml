(* The slip: the comparison is the wrong way round. *)
(* fails: main 0 [0; 1] *)

type even = Zero | Even of int * odd and odd = Odd of int * even

let rec chain n = if n <= 0 then Zero else Even (n, Odd (n, chain (n - 1)))
let rec grow (x : int) = function [] -> [ x ] | y :: r -> if x >= y then x :: y :: r else y :: grow x r

let main n l =
  ignore (chain n);
  match List.fold_right grow l [] with x :: y :: _ -> assert (x <= y) | _ -> ()  (* refuted: assert *)
