"""Valid code is never an error, a mistake still is, and nothing unknown is guessed."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

import pytest
from test_ml_invariants import infer

import liquid
from liquid.base.diagnostics import InputError


def rows(table: str) -> list[str]:
    return table.replace("\n  ", " ").replace("\\n", "\n").strip().split("\n- ")[1:]


# Every version of OCaml accepts each, and nothing in it is left out.
READ_WHOLE = r"""read whole
- type t = int [@@deriving_inline show] [@@@end] let[@ocaml.begin] f x = x [@@sig [ 1 ]]
- type t = (int * int as 'point) * 'point
- module A = struct type _ t = I : int t | P : 'a -> 'a list t type e = .. type e += X end
  module F (B : module type of A) = struct let f (B.P a) = a + 1 let x : B.e = B.X end
- type _ t = I : int t | B : bool t let same : type a. a t * a t -> bool
  = function I, I | B, B -> true | I, _ | B, _ -> false
- module M : sig type t = [ `E | `G of t list ] end = struct type t = [ `E | `G of t list ] end
- module M : sig type 'a t = unit -> [ `N of 'a * 'a t ] end
  = struct type 'a t = unit -> [ `N of 'a * 'a t ] end
- type a = [ `A of [ `A of a ] ] type b = [ `A of [ `A of b ] ] let f (x : a) : [ `A of b ] = x
- type 'a id = 'a module M : sig val none : unit -> 'a list end
  = struct let none () : _ id list = [] end
- module F (X : sig type 'a t val zero : 'a t end) = struct
  type 'a t = 'a X.t * int let pair (x : 'a) : 'a t = X.zero, 0 end
  module M = F (struct type 'a t = unit let zero = () end) let same = M.pair 1 = M.pair "a"
- let f = match fun x -> x with id -> (id 1, id "a")
- let p = match [], 0 with l, n -> (n :: l, "a" :: l)
- module M = struct type t = Box of int let make n = Box n end let f n = let Box k = M.make n in k
- module M = struct type t = A | B end let rec f = function 0 -> (M.A : M.t) | _ -> g 0
  and g n = match f n with A -> M.B | B -> A
- type 'a some = ( :: ) of 'a * 'a list let one x : _ some = [ x ] let first (x :: _) = x
  let two x = x :: [ x ] let only = function [ x ] -> x | y :: _ -> y let z = only (two 1)
- let f ?(by = 1) x = x + by let l = [ succ; f ] let t : [ `F of int -> int ] = `F f
- let create : int -> (int, int) Hashtbl.t = Hashtbl.create
- let f ?(by = 1) x = x + by let g : type a. int -> int = f let rec h : int -> int = f
  let y = let k : _ -> _ = f in k 1
- let close (fd : Unix.file_descr) = ignore fd type t = { fd : Unix.file_descr; n : int }
  let size t = t.n
- module R = struct type t = private int end
  module M : sig type id = private int end = struct type id = R.t end
- module M = struct type a = X | Y type b = X exception X end let a : M.a = M.X let b : M.b = M.X
- type 'a t = A of 'a | B of 'a let f = function A (`A | `C) -> 0 | B `B -> 1
"""

# These need some version of OCaml, the toplevel or another library.
READ_WHOLE_ELSEWHERE = r"""read whole
- let f l = List.is_empty l
- let d : int Dynarray.t = Stdlib.Dynarray.create ()
- module M = Map.Make (Int) let f = M.to_list
- module H = Ephemeron.K1.Make (String) let h = H.create 1
- open Unix let f p = (stat p).st_size + 1
- #!/usr/bin/env ocaml\nlet x = 1
- #use "topfind";; #require "str" #thread;; let x = 1;; #print_depth 3;;
- let \#mod = 1 let f ~\#to:x = x let y = f ~\#to:\#mod
- let été = 1 type t = Été let x = (Été, été)
- module M = struct type t = int end type u = M.(t * t) let f ((a, b) : u) = a + b
- module M : sig val id : 'a. 'a -> 'a end = struct let id x = x end
- module type F = (X : sig end) -> sig end module type G = () -> sig end
- let effect = 1 let f = function | effect when effect > 0 -> effect | effect -> effect
- let f ~x = x + 1 let g x = f ~(x : int)
- module M = struct type t = A end let rec f () = g ~at:A () and g ~(at : M.t) () = ignore at
"""

# After `==>`, a part of what is said of the first thing that is left out.
LEFT_OUT = r"""left out
- let x = Other.y + 1 ==> the module `Other` is not known
- let f x = match Other.parse x with Leaf -> 0 | Node n -> n ==> `Other` is not known
- let f x = match Other.parse x with Ok () -> 0 | Error _ -> 1 | Late -> 2 ==> `Other` is not known
- exception Error of string let f x = match Other.run x with Error () -> 0 | _ -> 1 ==> `Other`
- let f r = Other.use r; r.size ==> `Other` is not known
- let f g = Other.use g; g ~a:1 2; g 2 ~a:1 ==> `Other` is not known
- let x = Other.run [ 1; "a" ] ==> `Other` is not known
- let f (n : Other.t) = n + 1 ==> the definition of the type `Other.t`
- module M : sig val f : Other.t -> int end = struct let f n = n + 1 end ==> `Other.t`
- module M : Other.S = struct let x = 1 end let y = M.z ==> `Other` is not known
- module M = Other.Make (Int) module N = M.Again (Int) open N let y = z ==> `Other` is not known
- module F (X : Other.S) = struct let y = X.x + 1 end ==> `Other` is not known
- module type S = sig include Other.S end module F (X : S with type t = int) = struct end
  ==> `Other`
- type t = A [@@deriving show] let s = show A ^ Pp.show A ==> derived definitions
- let%test_unit "one" = ignore 1 let y = 1 + 1 ==> extension nodes
- class c = object end let f (x : c) = x ==> classes
- type _ t = I : int t let f : type a. a t -> a = function I -> 1 ==> a type equation
- type _ t = I : int t module F (X : sig type u end) = struct let f (I : X.u t) = 1 end
  ==> give a module's type an equation
- type _ t = I : int t | B : bool t let f : type a. a t * a t -> int
  = function I, I -> 0 | B, B -> 1 ==> exhaustive only by
- let f ?(x = 1) = ((fun y -> x + y) :> int -> int) ==> that is coerced
- type 'a t = { n : int } let f (type a b) ({ n = _ } as r : a t) : b t = r ==> the alias `r`
- type (_, _) t = L : ('a list, 'a) t let f : type a b c. (a, b) t -> (a, c) t -> b -> c
  = fun L L x -> x ==> a type equation
- module rec A : sig type t val x : t end = struct type t = X let x : A.t = X end
  ==> recursive modules
- type _ t = R : < r : int > t | W : < w : int > t let f (R : < r : int > t) = 1 ==> exhaustive only
- type t = E : { x : 'a; f : 'a -> int } -> t let f (E r) = r.f r.x ==> inline records
- type r = { f : 'a. 'a -> 'a } let g { f = f as h } = (h 1, h "") ==> the polymorphic field
- type t = .. type t += A module M = struct exception A end open M
  let f (x : t) = match x with A -> 1 | _ -> 0 ==> another extensible type's
- module M = struct type t end module type S = sig open M val x : t end
  let f (m : (module S)) = m ==> borrowed from modules
- type r = { x : int } type s = { x : bool } let f (g : < m : 'a > -> 'a) (o : < m : r >)
  = (g o).x ==> not looked into
- let f () = match ignore () with () -> 1 | effect Yield, k -> 0 ==> effect handlers
- let f () : int = while true do () done ==> `while true`
- let f () = match List.rev [] with l -> (1 :: l, "a" :: l) ==> binds at several types
- let f : (int, unit) result option -> (string, unit) result option
  = function Some (Error _) as e -> e | _ -> None ==> the alias `e`
- type 'a node = [ `Node of 'a ] type t = t node ==> recur through
- module L : sig val map : f:('a -> 'b) -> 'a list -> 'b list end = List ==> -nolabels
- module F (X : sig module V : Other.S end) : sig
  val e : int Map.Make(X.V).t end = struct module M = Map.Make (X.V) let e = M.empty end ==> `Other`
- open Buffer open String let () = add_char (create 16) 'a' ==> version of OCaml
- #use "other.ml";; let y = x ==> directives
- #directory "old";; let y = List.length [] ==> directives
- #labels false;; let y = 1 ==> directives
- #if OCAML_VERSION >= (4, 14, 0)\nlet x = 1\n#endif ==> preprocessor
"""

MISTAKES = r"""mistakes
- let n = List.lenght [] ==> unbound value `List.lenght`
- let n = Dynarray.lenght ==> unbound value `Dynarray.lenght`
- open Unix let t = tmie () ==> unbound value `tmie`
- module M = Map.Make (Int) let f = M.to_lsit ==> unbound value `M.to_lsit`
- let t = Other.now () let x = 1 + "a" ==> has type string
- let x = Other.now () + "a" ==> has type string
- let x = Other.now () + nope ==> unbound value `nope`
- let f () = Other.(x) let y = x ==> unbound value `x`
- module M = struct open Other end let y = x ==> unbound value `x`
- class c = object end let y = x ==> unbound value `x`
- let () = ignore (object end) let y = x ==> unbound value `x`
- type t = A [@@deriving show] let x = 1 + A ==> has type t
- let y = show 1 type t = A [@@deriving show] ==> unbound value `show`
- let f l = match ref [] with r -> r := [ 1 ]; r := [ "a" ] ==> has type string
- module M : sig val f : int -> int end = struct let f s = Other.log (); s ^ "" end ==> signature
- module M : sig val f : by:int -> int end = struct let f by = by + 1 end ==> its signature says
- module M : sig val map : f:int -> 'a list -> 'b list end = List ==> its signature says
- module M = struct type t = A end type t = B let x : t = M.B ==> unbound constructor `M.B`
- module M : sig module N : sig end end = struct end ==> `N` is required
- let f o = o\n#size let y = x ==> unbound value `x`
"""


@pytest.mark.parametrize("text", [*rows(READ_WHOLE), *rows(READ_WHOLE_ELSEWHERE)])
def test_read_whole(text: str) -> None:
    (report,) = liquid.check("valid.ml", text=text, cache=False, front_end="builtin").files
    assert not report.errors
    assert not report.unsupported


@pytest.mark.parametrize("row", rows(LEFT_OUT))
def test_left_out(row: str) -> None:
    text, message = row.split(" ==> ")
    assert message in infer(text).unsupported[0].message


def test_what_is_left_out_of_a_library_signature_is_reported_at_its_use() -> None:
    program = infer("module K = Other.Key module M = Map.Make (K) module N : Set.S = Other.Set")
    assert {each.span.text for each in program.unsupported} == {"Other.Key", "K", "Other.Set"}


# The unsupported code in each may lead to a division by zero.
REACHED = r"""reached
- let f i = 10 / i let _ = f 1;; #use "more.ml"
- let d = ref 1 let _ = (object method m = Other.set 'a'd end)#m; 10 / !d
- module Array = struct let get _ i = 10 / i end
  let _ = Array.get () 1 let _ = (object method m = (). (0) end)#m
- module Let_syntax = struct let bind x ~f = f (10 / x) end
  let _ = Let_syntax.bind 1 ~f:ignore let _ = let%bind x = 0 in x
- let f ~x y = Other.g (10 / x) y let _ = f ~x:1 1 let _ = f 0 1
- type t = { n : int } (*@ invariant t(v) : v.n > 0 *) exception E of t
  let _ = try (object method m = raise (E { n = 0 }) end)#m with E r -> 10 / r.n
- type wide = A | B | C type narrow = A | B
  let f (r : 'a) = ignore (object method m : 'a = C end); 10 / match r with A | B -> 1 | _ -> 0
"""


@pytest.mark.parametrize("text", rows(REACHED))
def test_what_unsupported_code_can_reach_is_not_proved(text: str) -> None:
    (report,) = liquid.check("reached.ml", text=text, cache=False, front_end="builtin").files
    assert [each.status for each in report.checks if each.kind == "divisor"] == ["unproved"]


@pytest.mark.parametrize("row", rows(MISTAKES))
def test_a_mistake_is_still_an_error(row: str) -> None:
    text, message = row.split(" ==> ")
    with pytest.raises(InputError) as raised:
        infer(text)
    assert message in str(raised.value)


@pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")
def test_ocaml_accepts_what_is_read_whole(tmp_path: Path) -> None:
    path = tmp_path / "all.ml"
    path.write_text("".join(f"module _ = struct {text} end\n" for text in rows(READ_WHOLE)))
    command = ["ocamlc", "-w", "-a", "-I", "+unix", "-i", path]
    assert subprocess.run(command, capture_output=True, text=True).stderr == ""


# Each has one check that is written `1 / d`, and holds only if a name is guessed.
GUESSES = r"""guesses
- let f d = 1 / d open Other let x = f 1 + g 0
- let f d = 1 / d module M = struct include Other end let x = M.(f 1)
- let d = 1 module M = struct let d = 1 include Other end let x = 1 / M.d
- let n = 1 open Other let d = n let x = 1 / d
- let n = 1 [%%define n] let d = n let x = 1 / d
- let n = 1 let%lazily n = 0 let d = n let x = 1 / d
- let size_of_box = 1 type box = int [@@deriving size] let d = size_of_box let x = 1 / d
- let compare _ _ = 1 type t = A [@@deriving ord] let d = compare A A let x = 1 / d
- let pp_a d = 1 / d let x = pp_a 1 type a = int type b = a list [@@deriving show]
- let is_empty _ = 1 open List let d = is_empty [] let x = 1 / d
- let take d = 1 / d let x = take 1 include List let y = take 0
- let copy _ = "" include String let d = String.length (copy "a") let x = 1 / d
- module M = struct let copy _ = "" include String end
  let d = String.length (M.copy "a") let x = 1 / d
- module Pervasives = struct let abs _ = 0 end open Stdlib let d = Pervasives.abs 1 let x = 1 / d
- module Dynarray = struct let length _ = 1 end open Stdlib
  let f a = let d = Dynarray.length a in 1 / d
- module Dynarray = struct let length _ = 1 end include Stdlib
  let f a = let d = Dynarray.length a in 1 / d
- type t = A let f x = let d = match Other.get x with A -> 1 in 1 / d
- module M = struct type a = A | B type b = A end
  let f x = let d = match Other.get x with M.A -> 1 in 1 / d
- let f x = let d = match Other.get x with `A -> 1 in 1 / d
- let f () = let r = ref 1 in Other.set r; let d = !r in 1 / d
- let f () = let r = ref 1 in ignore (object initializer r := 0 end); let d = !r in 1 / d
- let f d = ignore (Other.( || ) true (raise Exit)); 1 / d
- module M = Other.Make (struct let f d = 1 / d let x = f 1 end)
- module M : Other.S = struct let f d = 1 / d let x = f 1 end
- module F (X : Other.S) = struct let d = X.n let x = 1 / d end module M = F (struct let n = 1 end)
- module F (X : Other.S) = struct let x = X.f 0 end
  module M = F (struct let f d = 1 / d let y = f 1 end)
- let é d = 1 / d let x = é 1 let o = object method m = é 0 end
"""


@pytest.mark.parametrize("text", rows(GUESSES))
def test_nothing_is_proved_on_a_guess(text: str) -> None:
    (report,) = liquid.check("guess.ml", text=text, cache=False, front_end="builtin").files
    assert report.verdict in ("unknown", "unsafe")
    assert report.unsupported
    assert "proved" not in [check.status for check in report.checks if check.kind == "divisor"]
