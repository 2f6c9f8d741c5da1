(* A loop stops at max_int without wrapping, but its body may wrap. *)
(* flags: --strict *)
let last_few () =
  for i = max_int - 2 to max_int do
    assert (i > 0)
  done
