let f = function
  | [| a; b |] ->
      a := 1;
      10 / !a + !b
  | _ -> 0
