(* flags: --front-end ocaml *)
(* since: 5.3 *)
(* A handler may write between `perform` and its return. *)
type _ Effect.t += Pause : unit Effect.t

let count = ref 1

let mean total =
  Effect.perform Pause;
  count := 1;
  total / !count

let run total =
  try mean total with effect Pause, k ->
    count := 0;
    Effect.Deep.continue k ()
