(*@ val each : n:int -> ({i:int | 0 <= i && i < n} -> unit) -> unit *)
let each n visit =
  for i = 0 to n - 1 do
    visit i
  done
(* flags: --ideal *)
