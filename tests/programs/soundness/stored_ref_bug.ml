(* fails: main true *)
let set r x = r := x

let main c =
  let a = ref 1 in
  let holder = ref (ref 5) in
  if c then set holder a else (ignore (Random.int 4); set holder (ref 2));
  !holder := 0;
  10 / !a (* refuted: divisor *)
