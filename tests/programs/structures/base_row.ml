(* The first row is set before the loop, which fills the others. *)

let stirling n k =
  if n > 500 || k < 0 || k > n then invalid_arg "stirling";
  let t = Array.make (n + 1) [||] in
  t.(0) <- [| 1 |];
  for i = 1 to n do
    let above j = if j = 0 then 0 else if j = i then 1 else (j * t.(i - 1).(j)) + t.(i - 1).(j - 1) in
    t.(i) <- Array.init (i + 1) above
  done;
  t.(n).(k)
