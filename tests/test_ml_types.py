"""Programs and their types. `test_ml_against_ocaml` checks this table against `ocamlc -i` too."""

from __future__ import annotations

import pytest
from test_ml_invariants import infer, types_of

# Each program, and after `==>` the type of its last value.
_TABLE = r"""
let compose f g x = f (g x) ==> ('a -> 'b) -> ('c -> 'a) -> 'c -> 'b
let p = let id x = x in (id 1, id "a") ==> int * string
let rec map f = function [] -> [] | x :: l -> f x :: map f l ==> ('a -> 'b) -> 'a list -> 'b list
let rec even n = n = 0 || odd (n - 1) and odd n = n <> 0 && even (n - 1) ==> int -> bool
let rec c = 0 and f x = x + c ==> int -> int
let (a, b) = ((fun x -> x), []) let c = (a 1, a 'c', b) ==> int * char * 'a list
let f (x : 'k) (y : 'k) = [x; y] ==> 'k -> 'k -> 'k list
let f a = for i = 0 to 3 do a.(i) <- 1. done; while false do () done ==> float array -> unit
let f s = match s.[0] with 'a' .. 'z' | '_' -> 1L | _ -> 2L ==> string -> int64
let f = function [| x; _ |] | [| x |] -> x | _ -> assert false ==> 'a array -> 'a
let f (lazy x) = lazy (x, x) ==> 'a lazy_t -> ('a * 'a) lazy_t
let f g = match g () with Some x | exception Failure x -> x | None -> ""
  ==> (unit -> string option) -> string
let f x = let exception E of int in try raise (E x) with E n -> n ==> int -> int
let f (type a) (x : a) = (x : a) ==> 'a -> 'a
let f (type a) (x : a) = x let p = (f 1, f "") ==> int * string
let uniq (type a) (cmp : a -> a -> int) l = let module S = Set.Make (struct type t = a
  let compare = cmp end) in S.elements (S.of_list l) let p = (uniq compare [1], uniq compare [""])
  ==> int list * string list
let id : 'a. 'a -> 'a = fun x -> x ==> 'a -> 'a
let rec size : type a. a list -> int = function [] -> 0 | _ :: l -> 1 + size l ==> 'a list -> int
let ( let* ) = Option.bind let ( and* ) a b = let* x = a in let* y = b in Some (x, y)
  let f a b = let* x = a and* y = b in Some (x + y) ==> int option -> int option -> int option
let ( .%() ) a i = a.(i - 1) let f a = a.%(1) + 1 ==> int array -> int
let f l = l |> List.map succ |> fun l -> List.length @@ l ==> int list -> int
let f m = m.{0, 1} +. 1. ==> (float, 'a, 'b) Bigarray.Array2.t -> float
let f = Stdlib.(Stdlib.Array.length, succ) ==> ('a array -> int) * (int -> int)

let r = ref [] ==> '_weak1 list ref
let r = ref [] let () = r := [1] ==> int list ref
let f = List.map (fun x -> x) ==> '_weak1 list -> '_weak1 list
let l = List.rev [] ==> 'a list
let a = [| [] |] ==> '_weak1 list array
let a = [||] ==> 'a array
let f = print_newline (); fun x -> x ==> 'a -> 'a
let f = let _ = print_newline () in fun x -> x ==> '_weak1 -> '_weak1
let f = if read_int () > 0 then fun x -> x else raise Exit ==> 'a -> 'a
let f = let exception E in fun x -> x ==> '_weak1 -> '_weak1
let f = try fun x -> x with _ -> fun x -> x ==> '_weak1 -> '_weak1
let h = Hashtbl.create 1 ==> ('_weak1, '_weak2) Hashtbl.t
type 'a t = { mutable x : 'a } let r = { x = [] } ==> '_weak1 list t
type 'a t = A of ('a -> unit) let x = Fun.id (A ignore) ==> '_weak1 t
type 'a t = A of 'a u and 'a u = B of 'a t | C of 'a let x = Fun.id (A (C [])) ==> 'a list t
module M : sig type 'a t val e : unit -> 'a t end = struct type 'a t = 'a list let e () = [] end
  let x = M.e () ==> '_weak1 M.t
module M : sig type +'a t val e : unit -> 'a t end = struct type 'a t = 'a list let e () = [] end
  let x = M.e () ==> 'a M.t

type a = { x : int } type b = { x : bool } let f (r : a) s = (r.x, s.x) ==> a -> b -> int * bool
type a = { x : int; y : int } type b = { x : int } let r = { x = 1; y = 2 } ==> a
type a = { x : int } type b = { x : int; y : int } let r = { x = 1 } ==> a
type a = A | B type b = A let f = function B -> 0 | A -> 1 ==> a -> int
type a = { x : int } and b = { x : bool } let f r = r.x ==> a -> int
type 'a t = { k : int; v : 'a } let f r = { r with v = "" } ==> 'a t -> string t
type 'a t = N of { mutable v : 'a; n : int } let f (N r) x = r.v <- x; N { r with n = 1 }
  ==> 'a t -> 'a -> 'a t
type t = P of (int * int) | Q of int * int let f = function P p -> p | Q (a, b) -> (a, b)
  ==> t -> int * int
type 'a l = 'a list = [] | ( :: ) of 'a * 'a l let n = List.length (1 :: []) ==> int
type 'a phantom = int let n = ((1 : bool phantom) : string phantom) + 1 ==> int
type t = int module M = struct type nonrec t = t list let x : t = [1] end ==> M.t
exception A of int exception B = A let f = function B n -> n | _ -> 0 ==> exn -> int
let map f = function Ok v -> Ok (f v) | Error _ as e -> e
  ==> ('a -> 'b) -> ('a, 'c) result -> ('b, 'c) result
let f = function None as n -> n | Some x -> Some (x = 0) ==> int option -> bool option

let f ~x ~y = x - y let g = f ~y:1 ==> x:int -> int
let f ~x ~y = x - y let g = f 1 2 ==> int
let f a ~b c ~d = a + b + c + d let g = f (succ 1) ~d:(succ 2) ==> b:int -> int -> int
let f ?(x = 1) ?y () = (x, y) let g = f ~y:'c' () ==> int * char option
let f ?x ~y () = (x, y) let g = f ~y:1 ==> ?x:'a -> unit -> 'a option * int
let f ?(k = 1) x = k + x let g k = f ?k ==> int option -> int -> int
let f ?(k = 1) x = k + x let l = List.map f [1] ==> int list
let f g = g ~a:1 ?b:None 'c' ==> (a:int -> ?b:'a -> char -> 'b) -> 'b
let rec f ~a ~b = if a then b else g ~d:b ~c:a and g ~c ~d = f ~b:d ~a:c ==> c:bool -> d:'a -> 'a
let f l = ListLabels.fold_left l ~init:0 ~f:( + ) ==> int list -> int

let f = Printf.sprintf "%d %5.2f %s %c %B %Ld %% %*d%!"
  ==> int -> float -> string -> char -> bool -> int64 -> int -> int -> string
let f p = Printf.printf "%a %t" p 1
  ==> (out_channel -> int -> unit) -> (out_channel -> unit) -> unit
let f s = Scanf.sscanf s " %d %_s %[^]%]" (fun n s -> (n, s)) ==> string -> int * string
let f x = Printf.ksprintf failwith "%d" x ==> int -> 'a

let x = [`A; `B 1] ==> [> `A | `B of int ] list
let f = function `A -> 0 | `B n -> n ==> [< `A | `B of int ] -> int
let f = function `A -> 0 | _ -> 1 ==> [> `A ] -> int
let f = function `A -> `B | x -> x ==> ([> `A | `B ] as 'a) -> 'a
let f x = (x = `A, match x with `A | `B -> 0) ==> [< `A | `B > `A ] -> bool * int
let f = function Some `A, _ -> 0 | None, `B -> 1 | None, _ -> 2
  ==> [< `A ] option * [> `B ] -> int
let f = function (`A | `B) as x -> x | `C -> `D ==> [< `A | `B | `C ] -> [> `A | `B | `D ]
let f = function `A -> 0 | `B -> 1 let n = f `A + f `B ==> int
type a = [ `A ] type b = [ a | `B ] let f (x : b) = match x with `A -> 0 | `B -> 1 ==> b -> int
type t = [ `L | `N of t * t ] let rec size : t -> int = function `L -> 0 | `N (l, _) -> size l
  ==> t -> int

module A = Array let n = A.length ==> 'a array -> int
module L = struct include List let sum = fold_left ( + ) 0 end let f l = L.sum (L.rev l)
  ==> int list -> int
let f x = let module M = struct let y = [x] end in let open M in y ==> 'a -> 'a list
module M : sig val f : 'a list -> 'a list end = struct let f x = x end let x = M.f [1] ==> int list
module M : sig type u type t = A of u val u : u end = struct type u = int type t = A of u let u = 1
  end let f (M.A u) = [u; M.u] ==> M.t -> M.u list
module M : sig type t = A of { n : int } exception E of t end = struct type t = A of { n : int }
  exception E of t end let f = function M.E (A r) -> r.n | _ -> 0 ==> exn -> int
module M : sig type t = private { n : int } val v : t end = struct type t = { n : int }
  let v = { n = 1 } end let n = M.v.n ==> int
module M : sig type t = private int end = struct type t = private int end let f (x : M.t) = x
  ==> M.t -> M.t
module type S = sig type t val x : t end module M : S with type t = int = struct type t = int
  let x = 1 end let y = M.x + 1 ==> int
module type S = sig type t val x : t end module M : S with type t := int = struct let x = 1 end
  let y = M.x ==> int
module type S = sig module N : sig type t end val x : N.t end
  module M : S with type N.t = int = struct module N = Int let x = 1 end let y = M.x + 1 ==> int
module type S = sig module N : sig type t end val x : N.t end
  module M : S with module N = Int = struct module N = Int let x = 1 end let y = M.x + 1 ==> int
module F (X : sig type t val x : t end) = struct let l = [X.x] end
  module A = F (struct type t = int let x = 1 end) let n = List.hd A.l + 1 ==> int
module F (X : sig type t val x : t end) (Y : sig end) = struct let l = [X.x] end ==> X.t list
module F () = struct let r = ref 0 end module A = F () ==> int ref
module M : sig type t val t : t module F (X : sig end) : sig val u : t end end = struct type t = int
  let t = 0 module F (X : sig end) = struct let u = 1 end end module N = M.F (struct end)
  let l = [M.t; N.u] ==> M.t list
module M = Map.Make (String) let m = M.add "a" 1 M.empty ==> int M.t
module A = Set.Make (Int) module B = Set.Make (Int) let n = A.cardinal (B.singleton 1) ==> int
module F (S : Set.S with type elt = int) = struct let f = S.add 1 end ==> S.t -> S.t
let f x = (x :> [ `A | `B ]) ==> [< `A | `B ] -> [ `A | `B ]
let f (g : [ `A | `B ] -> int) = (g :> [ `A ] -> int) ==> ([ `A | `B ] -> int) -> [ `A ] -> int
type p = private int let f (l : p list) = (l :> int list) ==> p list -> int list
type t = [ `A | `B ] let f = function #t -> 1 | `C -> 2 ==> [< `A | `B | `C ] -> int
type _ t = I : int t | P : 'a * 'b -> ('a * 'b) t let f (P (a, _)) = a ==> ('a * 'b) t -> 'a
type _ t = I : int t let rec f : type a. a t -> a -> a = fun I (x : a) -> x ==> 'a t -> 'a -> 'a
type _ t = L : { x : 'a } -> 'a list t let f (L { x }) = L { x = [x] }
  ==> 'a list t -> 'a list list t
type 'a t = .. type 'a t += A of 'a let f d = function A x -> x | _ -> d ==> 'a -> 'a t -> 'a
type r = { f : 'a. 'a -> 'a } let g { f } = (f 1, f "") ==> r -> int * string
type t = P of int * string let f (P (n, _ : _ * string)) = n ==> t -> int
external get : int array -> int -> int = "%array_unsafe_get" let f a = get a 0 ==> int array -> int
"""

_ROWS = _TABLE.replace("\n  ", " ").splitlines()
PROGRAMS = dict(row.split(" ==> ") for row in _ROWS if row)


@pytest.mark.parametrize("text", PROGRAMS)
def test_type_of_last_value(text: str) -> None:
    program = infer(text)
    assert not program.unsupported
    assert list(types_of(program).values())[-1] == PROGRAMS[text]
