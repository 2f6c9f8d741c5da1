(* flags: --front-end ocaml *)
(* An equation lets a value in or out at another type, and a cell be written at one. *)
type _ ty = Int : int ty | Bool : bool ty

let default : type a. a ty -> a = function Int -> 0 | Bool -> false
let reset (type a) (ty : a ty) (cell : a ref) = match ty with Int -> cell := 0 | Bool -> ()

let share total =
  let n = default Int in
  total / n (* refuted: divisor *)

let mean total =
  let count = ref 1 in
  count := 1;
  reset Int count;
  total / !count (* refuted: divisor *)

type _ size = Few : int size | Many : int size | Text : string size

let weight (size : int size) = match size with Few -> 1 (* refuted: match *)
