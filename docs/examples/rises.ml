(* How often the next element is greater. *)
let rises a =
  let count = ref 0 in
  for i = 0 to Array.length a - 1 do
    if a.(i + 1) > a.(i) then incr count
  done;
  !count
