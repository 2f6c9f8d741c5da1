(* fails: visit (fun () -> visit ignore) *)
let stock = ref 1

let visit notify =
  if !stock > 0 then begin
    notify ();
    decr stock
  end;
  assert (!stock >= 0) (* refuted: assert *)
