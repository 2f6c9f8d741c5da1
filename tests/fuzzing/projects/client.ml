(* What generated clients are made of. A client is a list of actions, each a call of an entry. A run
   links the project afresh and performs some at random. Each may add more: looking again at what it
   was handed, or overwriting it. *)

open Harness

let actions : (string * (unit -> unit)) list ref = ref []
let depth = ref 0
let wildness = ref 0
let flip () = below 2 = 0
let said n = say (string_of_int n); n
let int () = said (if below 12 = 0 then 64 + below 64 else integer !wildness)
let small () = said (below 6 - 2)
let length () = pick [ 0; 1; 1; 2; 3; 4; 8; 9; 20; 70 ]

let string () =
  let letter _ = pick [ 'a'; 'z'; '1'; '7'; ' '; '\255' ] in
  let text =
    if below 5 = 0 then pick [ "12 34"; "1"; " "; "a.ml"; "true 1" ] else String.init (length ()) letter
  in
  say (Printf.sprintf "%S" text); text

let bytes () = Bytes.of_string (string ())
let list make = say "["; let items = List.init (length ()) (fun _ -> make ()) in say "]"; items
let array () = Array.of_list (list int)

(* Short and mostly positive, so that it often passes a validation. *)
let digits () = say "["; let a = Array.init (below 5) (fun _ -> said (below 4)) in say "]"; a
let bigstring () = Bigarray.(Array1.create char c_layout (said (length ())))

(* The last failure was not one that the program expected. *)
let unexcused () = match !latest with Some (place, _) -> report ("!" ^ place) | None -> ()

let attempt run =
  try site "" "" false run
  with error -> (match !latest with Some (_, e) when e == error -> unexcused () | _ -> ())

let act () =
  if !actions <> [] then begin
    let name, action = pick !actions in
    tick (); say (name ^ "("); incr depth; attempt action; decr depth; say ")"
  end

(* In a callback, a client may call entries again, and may raise. *)
let meddle () =
  if !depth < 3 && below 4 = 0 then act ();
  if below 20 = 0 then (say "Exit"; raise Exit)

let overwrite a () =
  if Array.length a > 0 && flip () then (say "write"; a.(below (Array.length a)) <- 0);
  meddle ()

let later action = if List.length !actions < 16 then actions := ("later", action) :: !actions
let again action = if below 3 = 0 then later action; action ()
let cell () = let r = ref (int ()) in later (fun () -> r := int ()); r

(* A pool holds the values of an abstract type that the client has been given. *)
let keep pool value = pool := value :: !pool; meddle ()
let draw pool = match !pool with [] -> raise Exit | last :: _ as all -> if flip () then last else pick all

let drive number runs link =
  program := number;
  dice := Random.State.make [| 0 |];
  Hashtbl.reset seen;
  for _ = 1 to runs do
    fuel := 2000; over := false; wrapped := false; latest := None; actions := []; depth := 0;
    wildness := pick [ 0; 0; 30; 70 ];
    Buffer.clear trace;
    try
      let linked = ref false in
      attempt (fun () -> let own = link () in actions := own @ !actions; linked := true);
      if !linked then for _ = 1 to pick [ 4; 12; 30 ] do act () done
    with _ -> ()
  done;
  over := true;
  Printf.eprintf "@@ %d done\n%!" number

(* What a project sees in place of the library. *)
module World = struct
  let exit _ = stop ()
  let read_int = int
  let read_line = string
  let input_line _ = string ()

  module Scanf = struct
    include Scanf
    let scanf format = sscanf (Printf.sprintf "%d %d" (int ()) (int ())) format
  end
end
