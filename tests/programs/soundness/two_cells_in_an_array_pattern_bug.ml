(* fails: f [| ref 0; ref 0 |] *)
let f = function
  | [| a; b |] ->
      a := 1;
      10 / !b + !a (* refuted: divisor *)
  | _ -> 0
