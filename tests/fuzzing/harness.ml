(* The caller of the fuzzed programs. It builds arguments from descriptions of their types, and
   does all that a caller may: it passes a value twice, overwrites what it has passed or was
   handed, calls closures, and re-enters or raises from a callback. *)

type ty =
  | Int | Char | Float | String | Bytes
  | Variable  (* at float *)
  | Array of int
  | Arrow of int * int
  | Data of int * (int * bool) list list  (* constant constructors; fields, and which are mutable *)
  | Abstract

exception Spent

let fuel = ref 0
let over = ref false  (* nothing counts after the run has left what OCaml would do *)
let wrapped = ref false  (* the run has left the ideal model's integers *)
let unordered = ref false  (* or its total order *)
let failures = ref 0
let trace = Buffer.create 99
let seen = Hashtbl.create 9
let program = ref 0
let dice = ref (Random.State.make [| 0 |])
let below n = Random.State.int !dice n
let pick choices = List.nth choices (below (List.length choices))
let stop () = over := true; raise Spent
let tick () = decr fuel; if !fuel < 0 || !over then stop ()
let say text = if Buffer.length trace < 600 then Buffer.add_string trace (text ^ " ")

let report place =
  incr failures;
  let model = if !unordered then "unordered" else if !wrapped then "wrapped" else "ideal" in
  if not (!over || Hashtbl.mem seen (place, model)) then begin
    Hashtbl.add seen (place, model) ();
    Printf.eprintf "@@ %d %s %s %s\n%!" !program place model (Buffer.contents trace)
  end

(* For the tests of annotations. A precondition binds the program, unless it is one of those
   that are called from [outside]. What follows a false annotation proves nothing. *)
let outside = ref []
let breach = ref ""
let breached kind = if !breach = "" then breach := kind
let ensures holds = if not holds then (breached "spec"; report "spec"; stop ())
let requires name holds =
  if holds || not (List.mem name !outside) then ensures holds
  else (breached "inadmissible"; raise Exit)

(* The invariant of a mutable record must hold only when the client has control. A write leaves its
   test in [unpacked], and an [observed] function runs those around each call, as do the functions
   that it takes and gives. *)
let unpacked : (unit -> bool) list ref = ref []
let pack () = List.iter (fun holds -> ensures (holds ())) !unpacked
let rec observed : 'a. 'a -> 'a = fun value ->
  if Obj.tag (Obj.repr value) <> Obj.closure_tag && Obj.tag (Obj.repr value) <> Obj.infix_tag then value
  else Obj.magic (fun (x : Obj.t) ->
    pack ();
    match (Obj.magic value : Obj.t -> Obj.t) (observed x) with
    | result -> pack (); observed result
    | exception error -> pack (); raise error)

let kind_of = function
  | Assert_failure ("camlinternalFormat.ml", _, _) -> "library"
  | Assert_failure _ -> "assert"
  | Match_failure _ -> "match"
  | Division_by_zero -> "divisor"
  | Invalid_argument "index out of bounds" -> "index"
  | Invalid_argument "compare: functional value" -> ""
  | Invalid_argument _ | Failure ("hd" | "tl" | "nth") -> "library"
  | _ -> ""

let latest = ref None
let failed place error = latest := Some (place, error); report place

(* The innermost site sees a failure first. Those around it find that the count has moved. *)
let blame place kind unchecked before error =
  (match error with
   | Stack_overflow | Out_of_memory -> over := true
   | _ when !failures <> before -> ()
   | Match_failure (_, line, _) -> failed (Printf.sprintf "line:%d" line) error
   | _ when kind_of error = "" -> ()
   | _ when kind_of error = kind -> failed place error; if unchecked then over := true
   | _ -> failed ("nowhere:" ^ kind_of error) error);
  raise error

let rec site : 'a. string -> string -> bool -> (unit -> 'a) -> 'a =
 fun place kind unchecked run ->
  tick ();
  let before = !failures in
  match run () with
  | exception error -> blame place kind unchecked before error
  | value when kind <> "" && Obj.tag (Obj.repr value) = Obj.closure_tag ->
    Obj.magic (fun x -> site place kind unchecked (fun () -> (Obj.magic value : _ -> Obj.t) x))
  | value -> value

let integer wild =
  if below 100 < wild then
    pick [ max_int; min_int; max_int; max_int - 1; min_int + 1; (max_int / 2) + 1; max_int / 2;
           1 lsl 31; 1 lsl 32; 1 lsl 30; 255; 256; 32; 1000; below 99; -below 99 ]
  else pick [ 0; 0; 0; 1; 1; 1; 2; 2; 3; 4; -1; -1; -2; -3; below 12 ]

let run_once types names (entries : (int * Obj.t) list) =
  let wild = pick [ 0; 0; 10; 50 ] and meddling = pick [ 0; 30; 70 ] and depth = ref 0 in
  let usual = below 5 and natural = below 3 = 0 and pool = ref [] in
  (* Rising values make sorted lists and search trees, which chance seldom does. *)
  let rising = below 4 = 0 and last = ref 0 in
  let rise () = last := !last + below 3; !last in
  let length () = if below 2 = 0 then usual else below 5 in
  let text () = String.init (length ()) (fun _ -> pick [ 'a'; 'b'; 'e'; '0' ]) in
  let rec make size t : Obj.t =
    tick ();
    match List.filter (fun (u, _) -> u = t) !pool with
    | _ :: _ as known when types.(t) = Abstract || below 3 = 0 ->
      say "<again>"; snd (if below 2 = 0 then List.hd known else pick known)
    | _ -> let value = fresh size t in keep t value; value
  and keep t value =
    match types.(t) with
    | Abstract -> if not (List.exists (fun (u, v) -> u = t && v == value) !pool) then
        pool := (t, value) :: !pool
    | _ when List.length !pool > 20 -> ()
    | Array _ | Bytes -> pool := (t, value) :: !pool
    | Data (_, [ fields ]) when List.exists snd fields -> pool := (t, value) :: !pool
    | _ -> ()
  and fresh size t =
    match types.(t) with
    | Int ->
      if rising && below 9 = 0 then last := 0;
      let n = if rising then rise () else integer wild in
      let n = if natural && n < 0 then below 4 else n in
      say (string_of_int n); Obj.repr n
    | Char -> let c = pick [ 'a'; 'd'; 'e'; '\000'; '\255' ] in say (Char.escaped c); Obj.repr c
    | Float | Variable ->
      let x = if below 100 < wild then pick [ nan; nan; infinity ]
        else float (if rising then rise () else below 5 - 1) in
      if x <> x && types.(t) = Variable then unordered := true;
      say (string_of_float x); Obj.repr x
    | String | Bytes -> let s = text () in say ("\"" ^ s ^ "\""); Obj.repr s
    | Array u ->
      say "[|";
      let items = Array.init (length ()) (fun _ -> make (size - 1) u) in
      say "|]"; Obj.repr items
    | Data (constants, blocks) when blocks = [] || (constants > 0 && (size <= 0 || below 4 = 0)) ->
      let index = below constants in
      say (Printf.sprintf "#%d" index); Obj.repr index
    | Data (_, blocks) ->
      if size < -9 then stop ();
      let tag = below (List.length blocks) in
      let fields = List.nth blocks tag in
      let block = Obj.new_block tag (List.length fields) in
      say (Printf.sprintf "(%d:" tag);
      List.iteri (fun i (u, _) -> Obj.set_field block i (make (size - 1) u)) fields;
      say ")"; block
    | Arrow (param, result) ->
      say "<fun>";
      Obj.repr (fun argument ->
        tick (); say "{"; receive 3 param argument; meddle ();
        if below 400 < meddling then (say "Exit }"; raise Exit);
        let value = make 3 result in
        say "}"; value)
    | Abstract -> raise Exit
  and receive size t value =
    keep t value;
    match types.(t) with
    | _ when size = 0 -> ()
    | Arrow _ -> pool := (t, value) :: !pool; if below 3 > 0 then call t value
    | Array u when Array.length (Obj.obj value) > 0 ->
      receive (size - 1) u (Obj.obj value : Obj.t array).(0)
    | Data (_, blocks) when Obj.is_block value ->
      List.nth blocks (Obj.tag value)
      |> List.iteri (fun i (u, _) -> receive (size - 1) u (Obj.field value i))
    | _ -> ()
  and call t value =
    let rec saturate t value =
      match types.(t) with
      | Arrow (param, result) ->
        let next = (Obj.obj value : Obj.t -> Obj.t) (make 4 param) in
        if below 20 = 0 then receive 3 result next else saturate result next
      | _ -> receive 3 t value in
    if !depth < 3 then begin
      incr depth; say "call(";
      (try site "" "" false (fun () -> saturate t value) with _ -> ());
      say ")"; decr depth
    end
  and enter () =
    let index = below (List.length entries) in
    let t, value = List.nth entries index in
    say (List.nth names index); call t value
  and meddle () =
    if below 100 < meddling / 3 then enter ();
    !pool |> List.iter (fun (t, value) ->
      if below 100 < meddling then
        match types.(t) with
        | Array u ->
          let items : Obj.t array = Obj.obj value in
          if Array.length items > 0 then
            (say "write"; items.(below (Array.length items)) <- make 2 u)
        | Data (_, [ fields ]) when Obj.is_block value ->
          fields |> List.iteri (fun i (u, writable) ->
            if writable then (say "write"; Obj.set_field value i (make 2 u)))
        | Arrow _ -> tick (); call t value
        | _ -> ()) in
  let calls = if Array.mem Abstract types then [ 6; 15; 30 ] else [ 0; 0; 1; 2; 6 ] in
  for _ = 0 to pick calls do tick (); enter (); meddle () done

let drive number runs types names load =
  program := number;
  outside := names;
  dice := Random.State.make [| 0 |];
  Hashtbl.reset seen;
  let left = ref runs in
  while !left > 0 do
    fuel := 3000; over := false; wrapped := false; unordered := false;
    Buffer.clear trace;
    (try run_once types names (site "" "" false load) with _ -> ());
    left := !left - 1 - ((3000 - !fuel) / 300)
  done;
  over := true;
  Printf.eprintf "@@ %d done\n%!" number

(* What an instrumented program sees in place of the library. *)
module Watched = struct
  let flag wraps = if wraps then wrapped := true
  let ( * ) x y = flag (x <> 0 && (x * y / x <> y || (x = -1 && y = min_int))); x * y
  let ( / ) x y = flag (x = min_int && y = -1); x / y
  let ( + ) x y = flag ((x + y < x) <> (y < 0)); x + y
  let ( - ) x y = flag ((x - y > x) <> (y < 0)); x - y
  let ( ~- ) x = 0 - x
  let ( lsl ) x n = flag (n < 0 || n > 62 || (x lsl n) asr n <> x); x lsl n
  let abs x = if x < 0 then 0 - x else x
  let succ x = x + 1
  let pred x = x - 1
  let incr r = r := !r + 1
  let decr r = r := !r - 1
  let invalid_arg text = Stdlib.incr failures; invalid_arg text
  let exit _ = stop ()
  let sized make n = if n > 2000 then stop () else make n

  module Array = struct
    include Array
    let make n = sized make n
    let init n = sized init n
    let make_matrix n m = sized (sized make_matrix n) m
  end

  module Bytes = struct
    include Bytes
    let make n = sized make n
    let create n = sized create n
  end

  module String = struct
    include String
    let make n = sized make n
    let init n = sized init n
  end

  module List = struct
    include List
    let init n = sized init n
  end

  module Random = struct
    include Random
    let int n = flag (n >= 0x40000000); State.int !dice n
  end
end
