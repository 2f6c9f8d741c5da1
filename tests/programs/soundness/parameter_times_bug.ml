(* From 5.2 on, a pattern is read at the last parameter, even past a `(type a)`. *)
let cell = ref 1
let late { contents = n } (type a) (_ : a) = 1 / n (* unproved: divisor *)

let () =
  let later = late cell in
  cell := 0;
  ignore (later ())

(* Before 5.1, a default is evaluated at the next parameter that has an annotation. *)
let size = ref 0
let early ?(n = !size) (_unused : int) () = 1 / n (* unproved: divisor *)

let () =
  size := 1;
  let later = early 0 in
  size := 0;
  ignore (later ())
