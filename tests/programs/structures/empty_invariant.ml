type never = A of int | B of int
(*@ invariant never(v) : false *)

let unwrap = function A n | B n -> n

let each (l : never list) n =
  List.iter (fun _ -> ()) l;
  if n > 0 then 1 / n else 0
