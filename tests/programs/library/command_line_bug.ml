(* fails: () *)
let program = Sys.argv.(0)
let input = if Array.length Sys.argv >= 1 then Sys.argv.(1) else program (* refuted: index *)
