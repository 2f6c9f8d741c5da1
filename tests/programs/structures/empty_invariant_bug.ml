(* The slip: the code around a function or an arm runs, though no value can reach those. *)

type never = A of int | B of int
(*@ invariant never(v) : false *)

type nat = Z | S of nat
(*@ measure count = Z -> 0 | S n -> 1 + count n *)

let each (l : never list) n =
  List.iter (fun _ -> ()) l;
  1 / n  (* refuted: divisor *)

let arm (o : (never * nat) option) n =
  (match o with Some (x, Z) | Some (x, S _) -> ignore x | None -> ());
  1 / n  (* refuted: divisor *)

type cells = { mutable a : int; mutable b : int }
(*@ invariant cells(v) : v.a < v.a *)

let local (l : cells list) n =
  let rec first (x : cells) k = if k > 0 then first x (k - 1) else x.a in
  List.iter (fun x -> ignore (first x 1)) l;
  if n * n = 15241578750190521 then assert false  (* unproved: assert *)
