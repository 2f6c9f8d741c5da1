(* fails: f () *)
let make () = ref 0

let f () =
  let a = make () in
  let b = make () in
  a := 1;
  assert (!b = 1) (* refuted: assert *)
