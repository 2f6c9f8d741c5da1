(* fails: first [] *)
open List

let first l = if l <> [] then 0 else hd l (* refuted: argument *)
