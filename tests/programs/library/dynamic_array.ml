(* since: 5.2 *)
let sum d =
  let total = ref 0 in
  for i = 0 to Dynarray.length d - 1 do total := !total + Dynarray.get d i done;
  !total

let push_and_peek d x = Dynarray.add_last d x; Dynarray.get_last d

let swap_remove d i =
  if 0 <= i && i < Dynarray.length d then begin
    Dynarray.set d i (Dynarray.get_last d);
    Dynarray.remove_last d
  end

let middle n =
  let d = Dynarray.create () in
  for i = 0 to n do Dynarray.add_last d i done;
  if n < 0 then 0 else Dynarray.get d (n / 2)

let first_after_clearing (a : int Dynarray.t) (b : int Dynarray.t) =
  Dynarray.clear b;
  if Dynarray.is_empty a then 0 else Dynarray.get a 0

let doubled d =
  let copy = Dynarray.map (fun x -> 2 * x) d in
  if Dynarray.length d > 0 then Dynarray.get copy 0 else 0

type stack = { items : int Dynarray.t }

let top s = if Dynarray.length s.items > 0 then Dynarray.get_last s.items else 0
