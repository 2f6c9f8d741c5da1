(* The packed ref is the caller's, though its type is hidden. *)
type assignment = Assign : 'a ref * 'a -> assignment

let run (Assign (cell, value)) = cell := value

let main () =
  let divisor = ref 1 in
  let pending = Assign (divisor, 0) in
  divisor := 2;
  run pending;
  if !divisor = 0 then 0 else 10 / !divisor
