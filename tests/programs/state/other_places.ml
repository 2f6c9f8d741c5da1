(* A write leaves another fresh record alone, and another index. *)
type counter = { mutable n : int }

let fields k =
  let a = { n = 0 } and b = { n = 0 } in
  a.n <- 1;
  for _ = 1 to k do b.n <- 0 done;
  10 / a.n

let elements () =
  let a = Array.make 2 0 in
  a.(0) <- 1;
  a.(1) <- 0;
  10 / a.(0)
