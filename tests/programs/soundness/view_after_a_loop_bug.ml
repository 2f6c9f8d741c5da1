(* fails: f [| 1; 0 |] *)
let f a =
  for i = 0 to Array.length a - 2 do
    if a.(i) = 0 then invalid_arg "f"
  done;
  Array.map (fun x -> 10 / x) a (* refuted: divisor *)
