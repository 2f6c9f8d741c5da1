(* fails: positives [| 1 |] *)
let positives a =
  let kept = Array.make (Array.length a) 0 and count = ref 0 in
  Array.iter (fun x -> if x > 0 then (incr count; kept.(!count) <- x)) a; (* refuted: index *)
  Array.sub kept 0 !count

let triangle n =
  if n < 1 || n > 50 then invalid_arg "triangle";
  let rows = Array.make n [||] in
  Array.iteri (fun i _ -> if i > 0 then rows.(i) <- Array.make (i + 1) 1) rows;
  rows.(n - 1).(n / 2) (* refuted: index *)
