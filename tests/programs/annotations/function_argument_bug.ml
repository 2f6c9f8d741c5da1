(*@ val each : n:int -> ({i:int | 0 <= i && i < n} -> unit) -> unit *)
let each n visit = (* refuted: spec "need `i < n`" *)
  for i = 0 to n do
    visit i
  done
(* flags: --ideal *)
