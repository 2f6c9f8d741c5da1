(* fails: half 0 *)
type buffer = (char, Bigarray.int8_unsigned_elt, Bigarray.c_layout) Bigarray.Array1.t
type position = int

external size : buffer -> int = "%caml_ba_dim_1"
external put : buffer -> at:position -> int32 -> unit = "%caml_bigstring_set32" [@@noalloc]
external word : bytes -> position -> int = "%caml_string_get16"
external below : int -> int -> bool = "%ltint"
external quotient : by:int -> int -> int = "%divint"
external flag : int -> bool = "%identity"

let stamp b = if size b >= 3 then put ~at:(size b - 3) b 1l (* refuted: index *)
let count b i = if 0 <= i && below i (Bytes.length b) then word b i else 0 (* refuted: index *)
let half n = quotient n ~by:2 (* refuted: divisor *)
let truth n = flag n (* unproved: argument "no signature" *)
