let check a i = if i < 0 || i >= Array.length a then failwith "no such position"

let swap a i j =
  check a i;
  check a j;
  let x = a.(i) in
  a.(i) <- a.(j);
  a.(j) <- x
