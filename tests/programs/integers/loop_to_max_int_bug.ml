(* fails: last_few () *)
(* flags: --strict *)
let last_few () =
  for i = max_int - 2 to max_int do
    assert (i + 1 > 0) (* refuted: assert *)
  done
