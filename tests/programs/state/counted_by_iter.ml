(* A callback runs once for each element, so it cannot fill more places than there are. *)
let positives a =
  let kept = Array.make (Array.length a) 0 and count = ref 0 in
  Array.iter (fun x -> if x > 0 then (kept.(!count) <- x; incr count)) a;
  Array.sub kept 0 !count

let triangle n =
  if n < 1 || n > 50 then invalid_arg "triangle";
  let rows = Array.make n [||] in
  Array.iteri (fun i _ -> rows.(i) <- Array.make (i + 1) 1) rows;
  rows.(n - 1).(n / 2)
