(* since: 5.2 *)
let sum d =
  let total = ref 0 in
  for i = 0 to Dynarray.length d do total := !total + Dynarray.get d i done; (* refuted: index *)
  !total

let swap_remove d i =
  if 0 <= i && i < Dynarray.length d then begin
    let last = Dynarray.pop_last d in
    Dynarray.set d i last (* refuted: index *)
  end

(* The two may be one array. *)
let first_after_clearing (a : int Dynarray.t) (b : int Dynarray.t) =
  if Dynarray.is_empty a then 0 else (Dynarray.clear b; Dynarray.get a 0) (* refuted: index *)

let doubled d = Dynarray.iter (fun x -> Dynarray.add_last d (2 * x)) d (* refuted: argument *)

let after_callback f (d : int Dynarray.t) =
  if Dynarray.length d > 0 then (f (); Dynarray.get_last d) else 0 (* refuted: argument *)

let through_an_alias () =
  let d = Dynarray.make 1 0 in
  List.iter Dynarray.clear [ d ];
  Dynarray.get d 0 (* refuted: index *)

let through_a_closure () =
  let d = Dynarray.make 1 0 in
  let get = Dynarray.get d and drop () = Dynarray.remove_last d in (* refuted: index *)
  drop ();
  get 0
