"""Wrong programs: what is said, and where."""

from __future__ import annotations

import pytest
from test_ml_invariants import infer

from liquid.base.diagnostics import InputError

# Each program has the place between `<<` and `>>`, and after `==>` a part of the message.
_TABLE = r"""
let x = <<y>> ==> unbound value `y`
let x = <<List.nope>> ==> unbound value `List.nope`
let x = <<List.Nope.y>> ==> unbound module `List.Nope`
let x = <<Array.unsafe_sub>> ==> unbound value `Array.unsafe_sub`
let x = <<Nope>> ==> unbound constructor `Nope`
let f r = <<r.nope>> ==> unbound record field `nope`
let x : <<nope>> = 1 ==> unbound type `nope`
let x = 1 + <<"a">> ==> has type string, but int is expected
let f x = x <<x>> ==> a type cannot contain itself
let x = <<1>> 2 ==> has type int, so it cannot be applied
let x = <<succ>> 1 2 ==> is given too many arguments
let x = succ ~by:<<1>> ==> cannot take the label `~by`
let f = function 1 -> 0 | <<'a'>> -> 1 ==> this pattern has type char, but int is expected
let f (x, <<x>>) = x ==> `x` is bound twice
let f <<(Some x | None)>> = 0 ==> `x` must occur on both sides
let f g = (g 1, g <<"a">>) ==> has type string, but int is expected
let r = ref [] let () = r := [1]; r := [<<"a">>] ==> has type string, but int is expected
let f x = if x then <<1>> ==> has type int, but unit is expected
let rec <<a, b>> = (1, 2) ==> only variables
let f : 'a. 'a -> 'a = <<succ>> ==> less general
let f = fun (type a) (x : a) -> <<x>> + 1 ==> less general
let f (x : int) = <<(x :> string)>> ==> int is not a subtype of string
let f (x : [ `A | `B ]) = <<(x :> [ `A ])>> ==> is not a subtype
type t = A let f = function <<#t>> -> 1 ==> not a polymorphic variant
type t = A type t += <<B>> ==> an extensible type
type _ t = I : int t | B : bool t let f = function I -> 1 | <<B>> -> 2 ==> has the index bool
type t = E : 'a -> t let f = function E x -> <<x>> ==> would escape
type r = { f : 'a. 'a list ref } let r = { f = <<ref []>> } ==> less general
let f (type a) (x : a) = <<x>> 1 ==> cannot be applied
type t = A of int * int let x = <<A 1>> ==> takes 2 argument(s), but is given 1
type t = { a : int; b : int } let x = <<{ a = 1 }>> ==> lacks `b`
type t = { a : int } let f r = <<r.a <- 1>> ==> `a` is not mutable
type t = private A let x = <<A>> ==> private
type t = <<'a>> list ==> unbound type variable `'a`
type t = <<list>> ==> takes 1 argument(s), but is given 0
<<type t = t list>> ==> is cyclic
<<type t = bool = Yes | No>> ==> differs
let () = Printf.printf "%d" <<"a">> ==> has type string, but int is expected
let () = Printf.printf <<"%y">> ==> invalid conversion
let f = function `A -> 0 let x = f <<`B>> ==> has type [> `B ], but [< `A ] is expected
module M : sig type t val x : t end = struct type t = int let x = 1 end let y = <<M.x>> + 1
  ==> has type M.t, but int is expected
module M : sig end = struct let x = 1 end let y = <<M.x>> ==> unbound value `M.x`
module M : sig <<val x : int>> end = struct end ==> `x` is required
module M : sig <<val f : 'a -> 'a>> end = struct let f = succ end
  ==> `f` has type int -> int, but its signature says 'a -> 'a
module M : sig <<val r : 'a list ref>> end = struct let r = ref [] end ==> its signature says
module M : sig <<type +'a t>> end = struct type 'a t = 'a ref end ==> does not match
module M : sig <<type t = A | B>> end = struct type t = B | A end ==> does not match
module M = Map.Make (<<struct type t = int end>>) ==> `compare` is required
module A = Set.Make (Int) module B = Set.Make (struct include Int end)
  let x = A.cardinal <<B.empty>> ==> has type B.t, but A.t is expected
module M = <<List>> (Int) ==> not a functor
(*@ <<val g : int>> *) let f = 1 ==> no definition of `g`
(*@ val f : int *) (*@ <<val f : bool>> *) let f = 1 ==> already has a `val`
(*@ <<val f : bool -> int>> *) let f x = x + 1
  ==> has the ML type bool -> int, but `f` has type int -> int
(*@ <<val f : 'a -> int>> *) let f x = x + 1 ==> less general
(*@ <<val f : 'a -> 'b>> *) let f x = x ==> less general
(*@ <<val r : 'a list ref>> *) let r = ref [] ==> less general
(*@ val f : <<nat>> *) let f = 1 ==> unbound type `nat`
(*@ type t = {v:<<nope>> | true} *) let f = 1 ==> unbound type `nope`
(*@ type t = {v:<<t>> | true} *) let f = 1 ==> unbound type `t`
"""


@pytest.mark.parametrize("row", _TABLE.replace("\n  ", " ").strip().splitlines())
def test_located_error(row: str) -> None:
    marked, message = row.split(" ==> ")
    with pytest.raises(InputError) as raised:
        infer(marked.replace("<<", "").replace(">>", ""))
    error = raised.value.diagnostic
    assert message in error.message
    assert (error.span.start, error.span.end) == (marked.index("<<"), marked.index(">>") - 2)


@pytest.mark.parametrize(
    ("first", "step"),
    [
        ("let x0 = 1", "let x{1} = (x{0}, x{0})"),
        ("let x0 y = (y, y)", "let x{1} y = x{0} (x{0} y)"),
    ],
)
def test_types_that_double_reach_a_limit(first: str, step: str) -> None:
    with pytest.raises(InputError, match="limit of 100,000 parts"):
        infer("\n".join([first, *(step.format(n, n + 1) for n in range(60))]))
