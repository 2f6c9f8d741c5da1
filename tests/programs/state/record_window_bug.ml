type window = { mutable low : int; mutable high : int }

let reverse a =
  let w = { low = 0; high = Array.length a } in
  while w.low < w.high do
    let x = a.(w.low) in
    a.(w.low) <- a.(w.high);  (* refuted: index *)
    a.(w.high) <- x;
    w.low <- w.low + 1;
    w.high <- w.high - 1
  done
(* fails: reverse [| 0 |] *)
