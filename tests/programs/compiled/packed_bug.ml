(* flags: --front-end ocaml *)
(* Two unpackings of one module share its state. *)
module type Counter = sig val count : int ref end

let counter = (module struct let count = ref 1 end : Counter)

module First = (val counter)
module Second = (val counter)

let mean total =
  First.count := 1;
  Second.count := 0;
  total / !First.count (* refuted: divisor *)
