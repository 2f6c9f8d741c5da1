let reset x y =
  y := 0;
  x := 1;
  10 / !x
