(* fails: shares [| 1; 1 |] *)
let each f a = for i = 0 to Array.length a - 1 do f a.(i) done

let shares parts =
  each (fun d -> if d = 0 then invalid_arg "shares" else parts.(0) <- 0) parts;
  Array.map (fun d -> 100 / d) parts (* refuted: divisor *)
