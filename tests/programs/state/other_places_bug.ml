(* fails: fields 1 *)
type counter = { mutable n : int }

let fields k =
  let a = { n = 0 } in
  let all = [ a ] in
  a.n <- 1;
  for _ = 1 to k do (List.hd all).n <- 0 done;
  10 / a.n (* refuted: divisor *)

let elements i =
  let a = Array.make 2 0 in
  a.(0) <- 1;
  a.(i land 1) <- 0;
  10 / a.(0) (* refuted: divisor *)
