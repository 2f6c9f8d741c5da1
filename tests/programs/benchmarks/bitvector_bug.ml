(* The slip: the table of population counts has no entry for a full byte. *)
(* fails: evaluate (Bits "11111111") *)

(* Bit vectors, packed eight bits to a byte. The unused bits of the last byte are always zero. *)

type t = { length : int; bits : bytes }

let byte v k = Char.code (Bytes.get v.bits k)
let set_byte v k x = Bytes.set v.bits k (Char.chr (x land 0xff))

let clear_padding v =
  let used = v.length land 7 in
  if used > 0 then begin
    let last = v.length / 8 in
    set_byte v last (byte v last land ((1 lsl used) - 1))
  end

let create length b =
  if length < 0 || length > Sys.max_string_length then invalid_arg "create";
  let v = { length; bits = Bytes.make ((length + 7) / 8) (if b then '\255' else '\000') } in
  clear_padding v;
  v

let read v i = byte v (i / 8) land (1 lsl (i land 7)) <> 0

let write v i b =
  let k = i / 8 and mask = 1 lsl (i land 7) in
  set_byte v k (if b then byte v k lor mask else byte v k land lnot mask)

let get v i =
  if i < 0 || i >= v.length then invalid_arg "get";
  read v i

let set v i b =
  if i < 0 || i >= v.length then invalid_arg "set";
  write v i b

let init length f =
  let v = create length false in
  for i = 0 to length - 1 do
    write v i (f i)
  done;
  v

let copy v = { v with bits = Bytes.copy v.bits }
let check_range name v pos n = if pos < 0 || n < 0 || pos > v.length - n then invalid_arg name

(* Bit by bit at the two ends, and whole bytes in between. *)
let fill v pos n b =
  check_range "fill" v pos n;
  let stop = pos + n in
  let first = (pos + 7) / 8 and last = stop / 8 in
  let fill_bits from until =
    for i = from to until - 1 do
      write v i b
    done
  in
  if first >= last then fill_bits pos stop
  else begin
    fill_bits pos (8 * first);
    Bytes.fill v.bits first (last - first) (if b then '\255' else '\000');
    fill_bits (8 * last) stop
  end

(* The ranges may overlap. *)
let blit src src_pos dst dst_pos n =
  check_range "blit" src src_pos n;
  check_range "blit" dst dst_pos n;
  let move i = write dst (dst_pos + i) (read src (src_pos + i)) in
  if dst_pos <= src_pos then
    for i = 0 to n - 1 do
      move i
    done
  else
    for i = n - 1 downto 0 do
      move i
    done

let sub v pos n =
  check_range "sub" v pos n;
  init n (fun i -> read v (pos + i))

let append u v =
  let w = create (u.length + v.length) false in
  Bytes.blit u.bits 0 w.bits 0 ((u.length + 7) / 8);
  blit v 0 w u.length v.length;
  w

let bytewise name op u v =
  if u.length <> v.length then invalid_arg name;
  let w = create u.length false in
  for k = 0 to ((u.length + 7) / 8) - 1 do
    set_byte w k (op (byte u k) (byte v k))
  done;
  w

let logand u v = bytewise "logand" ( land ) u v
let logor u v = bytewise "logor" ( lor ) u v
let logxor u v = bytewise "logxor" ( lxor ) u v
let lognot v = logxor v (create v.length true)

let ones_in_byte =
  let table = Array.make 255 0 in
  for x = 1 to 254 do
    table.(x) <- table.(x lsr 1) + (x land 1)
  done;
  table

let pop_count v = Bytes.fold_left (fun sum c -> sum + ones_in_byte.(Char.code c)) 0 v.bits (* refuted: index *)

let iteri f v =
  for i = 0 to v.length - 1 do
    f i (read v i)
  done

let to_string v = String.init v.length (fun i -> if read v i then '1' else '0')

let of_string s =
  init (String.length s) (fun i ->
      match s.[i] with '0' -> false | '1' -> true | _ -> invalid_arg "of_string")

(* Two clients. A record could be forged, so the entries build their own vectors. *)

type expression =
  | Bits of string
  | Not of expression
  | And of expression * expression
  | Or of expression * expression
  | Xor of expression * expression
  | Append of expression * expression
  | Sub of expression * int * int
  | Fill of expression * int * int * bool
  | Move of expression * int * int * int

let evaluate expression =
  let rec value = function
    | Bits s -> of_string s
    | Not e -> lognot (value e)
    | And (a, b) -> logand (value a) (value b)
    | Or (a, b) -> logor (value a) (value b)
    | Xor (a, b) -> logxor (value a) (value b)
    | Append (a, b) -> append (value a) (value b)
    | Sub (e, pos, n) -> sub (value e) pos n
    | Fill (e, pos, n, b) ->
        let v = copy (value e) in
        fill v pos n b;
        v
    | Move (e, src_pos, dst_pos, n) ->
        let v = copy (value e) in
        blit v src_pos v dst_pos n;
        v
  in
  let v = value expression in
  (to_string v, pop_count v)

let primes_below n =
  let is_prime = create n true in
  fill is_prime 0 (min n 2) false;
  for p = 2 to n - 1 do
    if get is_prime p then
      for k = p to (n - 1) / p do
        set is_prime (k * p) false
      done
  done;
  let primes = ref [] in
  iteri (fun i b -> if b then primes := i :: !primes) is_prime;
  List.rev !primes
