let f a marks =
  if Array.length a = 0 || Array.length marks = 0 || a.(0) = 0 then invalid_arg "f";
  marks.(0) <- 'x';
  10 / a.(0)
