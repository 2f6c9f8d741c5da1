type buffer = (char, Bigarray.int8_unsigned_elt, Bigarray.c_layout) Bigarray.Array1.t
type position = int

external size : buffer -> int = "%caml_ba_dim_1"
external put : buffer -> at:position -> int32 -> unit = "%caml_bigstring_set32u" [@@noalloc]
external word : bytes -> position -> int = "%caml_string_get16u"
external byte : string -> int -> int = "%string_unsafe_get"
external swap : int -> int = "%bswap16"
external below : int -> int -> bool = "%ltint"
external quotient : by:int -> int -> int = "%divint"

let counts = Array.make 65536 0
let stamp b = if size b >= 4 then put ~at:(size b - 4) b 1l
let count b i = if 0 <= i && below i (Bytes.length b - 1) then counts.(swap (word b i)) else 0
let initial s = if s <> "" then counts.(byte s 0) else 0
let half n = quotient 2 ~by:n
