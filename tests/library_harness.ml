(* Generators and observers for test_library_refinements.py, which appends the calls.

   [t_M_name] describes the type M.name. An observation is JSON: integers, characters and booleans
   are themselves, a tuple is a list, and anything else is an object with its measures, its
   constructor, and under "parts" the values that it holds for each of its type parameters. *)

type 'a described = { make : unit -> 'a; show : 'a -> string }

let random = Random.State.make [| 2008 |]
let below n = Random.State.int random n
let pick choices = List.nth choices (below (List.length choices))
let some make = List.init (pick [ 0; 0; 1; 1; 2; 2; 3; 4; 5; 9 ]) (fun _ -> make ())
let brackets items = "[" ^ String.concat "," items ^ "]"
let all t items = brackets (List.map t.show items)
let opaque make = { make; show = (fun _ -> "null") }
let unknown = { make = (fun () -> raise Exit); show = (fun _ -> "null") }

(* Off where a large number would exhaust memory. *)
let large_numbers = ref false

let near_a_power_of_two () =
  let bits = pick [ 7; 8; 16; 30; 31; 32; 61; 62; 63; below 64 ] in
  Int64.(mul (pick [ 1L; 1L; -1L ]) (add (shift_left 1L bits) (of_int (below 5 - 2))))

let number () =
  match below 12 with
  | 0 | 1 | 2 when !large_numbers -> near_a_power_of_two ()
  | 3 when !large_numbers ->
    Int64.of_int (pick [ below 70; below 300; 55295 + below 2; 57343 + below 2; 1114111 + below 2 ])
  | 4 -> Int64.of_int (-1 - below 2)
  | 5 | 6 -> 0L
  | _ -> Int64.of_int (below (1 + below 10))

let t_int = { make = (fun () -> Int64.to_int (number ())); show = string_of_int }
let t_int32 = { make = (fun () -> Int64.to_int32 (number ())); show = Int32.to_string }
let t_int64 = { make = number; show = Int64.to_string }
let t_nativeint = { make = (fun () -> Int64.to_nativeint (number ())); show = Nativeint.to_string }
let t_bool = { make = (fun () -> below 2 = 0); show = string_of_bool }
let t_unit = opaque ignore
let t_float = opaque (fun () -> pick [ 0.; -0.; 1.5; -2.; 1e300; infinity; nan ])

let t_char =
  { make = (fun () -> if below 3 = 0 then Char.chr (below 256) else pick [ 'a'; ' '; '1'; '\255' ]);
    show = (fun c -> string_of_int (Char.code c)) }

(* "hash" lets the test see a write. *)
let sized length x parts =
  Printf.sprintf {|{"len":%d,"hash":%d,"parts":%s}|} length (Hashtbl.hash x) (brackets parts)

let t_string =
  let text () = String.of_seq (List.to_seq (some t_char.make)) in
  let special () = pick [ "true"; "a.ml"; String.make 16 'a'; String.make 21 'a' ] in
  { make = (fun () -> if below 6 = 0 then special () else text ());
    show = (fun s -> sized (String.length s) s []) }

let via t into back = { make = (fun () -> into (t.make ())); show = (fun x -> t.show (back x)) }
let made_from t into = opaque (fun () -> into (t.make ()))
let with_length t length = { t with show = (fun x -> Printf.sprintf {|{"len":%d}|} (length x)) }

let t_list t =
  { make = (fun () -> some t.make); show = (fun l -> sized (List.length l) l [ all t l ]) }

let t_bytes = via t_string Bytes.of_string Bytes.to_string
let t_Digest_t =
  let sizes = [ 0; 15; 16; 32; 64 ] in
  { t_string with make = (fun () -> String.make (pick sizes) 'a') }

let t_Digest_MD5_t = t_Digest_t
let t_Digest_BLAKE128_t = t_Digest_t
let t_Digest_BLAKE256_t = t_Digest_t
let t_Digest_BLAKE512_t = t_Digest_t
let t_array t = via (t_list t) Array.of_list Array.to_list

(* A sequence may be infinite. *)
let rec prefix n s =
  match if n = 0 then Seq.Nil else s () with Nil -> [] | Cons (x, s) -> x :: prefix (n - 1) s

let t_Seq_t t = via (t_list t) List.to_seq (prefix 10)
let t_floatarray = via (t_list t_float) Float.Array.of_list Float.Array.to_list
let t_Float_Array_t = t_floatarray
let t_Lazy_t t = made_from t Lazy.from_val
let t_Atomic_t t = made_from t Atomic.make
let t_Queue_t t = made_from (t_Seq_t t) Queue.of_seq
let t_Stack_t t = made_from (t_Seq_t t) Stack.of_seq
let t_Weak_t _ = with_length (opaque (fun () -> Weak.create (below 6))) Weak.length
let t_Obj_t = made_from t_int Obj.repr
let t_Obj_Ephemeron_obj_t = t_Obj_t
let t_Obj_Ephemeron_t = Obj.Ephemeron.(with_length (opaque (fun () -> create (below 6))) length)
let t_Buffer_t = with_length (made_from (t_Seq_t t_char) Buffer.of_seq) Buffer.length
let t_Complex_t = made_from t_float (fun re -> { Complex.re; im = t_float.make () })
let t_Random_State_t = opaque (fun () -> Random.get_state ())
let t_Lexing_lexbuf = made_from t_string (fun s -> Lexing.from_string s)
let t_Marshal_extern_flags = opaque (fun () -> Marshal.No_sharing)
let t_Format_formatter = opaque (fun () -> Format.formatter_of_buffer (Buffer.create 1))

let t_Uchar_t =
  let codes = [ 0; 97; 255; 256; 2048; 55295; 57344; 65536; 1114111 ] in
  { make = (fun () -> Uchar.of_int (pick codes)); show = (fun u -> t_int.show (Uchar.to_int u)) }

let t_Str_regexp = opaque (fun () -> Str.regexp (pick [ ""; "a"; "a*"; {|\(.\) |}; "$"; "[^a]+" ]))

let t_Hashtbl_t k v =
  let bindings () = List.to_seq (some (fun () -> (k.make (), v.make ()))) in
  with_length (opaque (fun () -> Hashtbl.of_seq (bindings ()))) Hashtbl.length

let fields named =
  "{" ^ String.concat "," (List.map (fun (f, n) -> Printf.sprintf "%S:%d" f n) named) ^ "}"

let t_Format_geometry =
  { make = (fun () -> { Format.max_indent = t_int.make (); margin = t_int.make () });
    show = (fun g -> fields [ ("max_indent", g.max_indent); ("margin", g.margin) ]) }

let t_Unix_tm =
  { make = (fun () -> { (Unix.gmtime (float (below 1_000_000_000))) with tm_mon = below 30 });
    show =
      (fun t ->
        fields
          [ ("tm_sec", t.tm_sec); ("tm_min", t.tm_min); ("tm_hour", t.tm_hour);
            ("tm_mday", t.tm_mday); ("tm_mon", t.tm_mon); ("tm_wday", t.tm_wday);
            ("tm_yday", t.tm_yday) ]) }

let tagged tag parts = Printf.sprintf {|{"tag":"%s","parts":%s}|} tag (brackets parts)

let t_option t =
  { make = (fun () -> if below 2 = 0 then None else Some (t.make ()));
    show = (function None -> tagged "None" [ "[]" ] | Some x -> tagged "Some" [ all t [ x ] ]) }

let t_result a b =
  { make = (fun () -> if below 2 = 0 then Ok (a.make ()) else Error (b.make ()));
    show =
      (function
        | Ok x -> tagged "Ok" [ all a [ x ]; "[]" ]
        | Error y -> tagged "Error" [ "[]"; all b [ y ] ]) }

let t_Either_t a b =
  { make = (fun () -> if below 2 = 0 then Either.Left (a.make ()) else Right (b.make ()));
    show =
      (function
        | Either.Left x -> tagged "Left" [ all a [ x ]; "[]" ]
        | Right y -> tagged "Right" [ "[]"; all b [ y ] ]) }

let pair a b =
  { make = (fun () -> (a.make (), b.make ()));
    show = (fun (x, y) -> brackets [ a.show x; b.show y ]) }

(* Channels, on files in the current folder. Each use closes the one before. *)

let reopened open_ close =
  let last = ref (open_ ()) in
  opaque (fun () -> close !last; last := open_ (); !last)

let () =
  let channel = open_out_bin "input" in
  output_string channel (String.init 20 (fun _ -> t_char.make ()));
  close_out channel

let t_in_channel = reopened (fun () -> open_in_bin "input") close_in_noerr

let t_out_channel =
  reopened (fun () -> open_out_gen [ Open_wronly; Open_creat ] 0o600 "output") close_out_noerr

let t_In_channel_t = t_in_channel
let t_Out_channel_t = t_out_channel

(* Two sockets in the current folder, connected to each other. Ours has something to read, and
   the only address is that of the other. *)

let t_Unix_file_descr =
  let bound name =
    let socket = Unix.socket PF_UNIX SOCK_DGRAM 0 in
    Unix.bind socket (ADDR_UNIX name);
    Unix.set_nonblock socket;
    socket in
  let ours = bound "ours" and theirs = bound "theirs" in
  Unix.connect ours (ADDR_UNIX "theirs");
  Unix.connect theirs (ADDR_UNIX "ours");
  let attempt io = try ignore (io ()) with Unix.Unix_error _ -> () in
  opaque (fun () ->
      attempt (fun () -> Unix.read theirs (Bytes.create 64) 0 64);
      attempt (fun () -> Unix.write_substring theirs "abc" 0 3);
      ours)

let t_Unix_msg_flag = opaque (fun () -> Unix.MSG_PEEK)
let t_Unix_sockaddr = opaque (fun () -> Unix.ADDR_UNIX "theirs")

let bigstring =
  { make = (fun () -> Bigarray.(Array1.init int8_unsigned c_layout (below 10) Fun.id));
    show = (fun a -> fields [ ("dim", Bigarray.Array1.dim a); ("hash", Hashtbl.hash a) ]) }

(* Bigarrays of integers. A layout's description is its value. *)

let t_Bigarray_c_layout = Bigarray.c_layout
let t_Bigarray_fortran_layout = Bigarray.fortran_layout
let t_Bigarray_kind _ _ = opaque (fun () -> Bigarray.int)

let origin (type l) (layout : l Bigarray.layout) =
  match layout with C_layout -> 0 | Fortran_layout -> 1

let t_Bigarray_layout layout =
  { make = (fun () -> layout); show = (fun l -> Printf.sprintf {|{"tag":%d}|} (origin l)) }

let bigarray names layout =
  let open Bigarray in
  let longest = if Array.length names = 1 then 12 else 3 in
  { make =
      (fun () ->
        let dims = Array.map (fun _ -> pick [ 0; 1; 3; 3; 3; 3; 4; longest ]) names in
        let a = Genarray.create int layout dims in
        Genarray.fill a (below 1000);
        a);
    show =
      (fun a ->
        let dim k name = Printf.sprintf {|"%s":%d,|} name (Genarray.nth_dim a k) in
        Printf.sprintf {|{%s"origin":%d,"hash":%d}|}
          (String.concat "" (Array.to_list (Array.mapi dim names)))
          (origin (Genarray.layout a)) (Hashtbl.hash a)) }

let t_Bigarray_Genarray_t _ _ layout = made_from (bigarray [| "dim" |] layout) Fun.id

let t_Bigarray_Array0_t _ _ layout =
  Bigarray.(via (bigarray [||] layout) array0_of_genarray genarray_of_array0)

let t_Bigarray_Array1_t _ _ layout =
  Bigarray.(via (bigarray [| "dim" |] layout) array1_of_genarray genarray_of_array1)

let t_Bigarray_Array2_t _ _ layout =
  Bigarray.(via (bigarray [| "dim1"; "dim2" |] layout) array2_of_genarray genarray_of_array2)

let t_Bigarray_Array3_t _ _ layout =
  let names = [| "dim1"; "dim2"; "dim3" |] in
  Bigarray.(via (bigarray names layout) array3_of_genarray genarray_of_array3)

(* Each trial is one line of the log: the number of its subject, the arguments before and after
   the call, the calls of callbacks, the result, and the exception. *)

let log = open_out "trials"
let callbacks = ref []

let called position args =
  callbacks := brackets [ string_of_int position; brackets args ] :: !callbacks

let trials subject count large prepare =
  large_numbers := large;
  for _ = 1 to count do
    callbacks := [];
    let observe, call = prepare () in
    let before = brackets (observe ()) in
    let outcome =
      match call () with
      | result -> result ^ ",null"
      | exception e -> Printf.sprintf "null,%S" (Printexc.exn_slot_name e) in
    Printf.fprintf log "[%d,%s,%s,%s,%s]\n" subject before (brackets (observe ()))
      (brackets !callbacks) outcome
  done
