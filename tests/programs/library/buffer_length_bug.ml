let chomp b =
  let n = Buffer.length b in
  if Buffer.nth b (n - 1) = '\n' then Buffer.truncate b (n - 1) (* refuted: argument *)

let printed () =
  let b = Buffer.create 16 in
  Printf.bprintf b "%d" 1;
  assert (Buffer.length b = 0) (* refuted: assert *)

let formatted () =
  let b = Buffer.create 16 in
  let f = Format.formatter_of_buffer b in
  Buffer.clear b;
  Format.fprintf f "text@.";
  assert (Buffer.length b = 0) (* unproved: assert *)
(* fails: formatted () *)
