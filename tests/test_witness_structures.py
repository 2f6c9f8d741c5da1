"""The search meets preconditions about the shape of data, and breaks such postconditions."""

import pytest
from library_ocaml import needs_ocaml, run_on
from test_witness import only, search

SORTED = """
let rec sorted = function [] | [_] -> true | x :: (y :: _ as t) -> x <= y && sorted t
"""
AVL = """
type t = E | N of t * int * t * int
let height = function E -> 0 | N (_, _, _, h) -> h
let rec size = function E -> 0 | N (l, _, r, _) -> size l + 1 + size r
let rec least = function E -> 0 | N (E, x, _, _) -> x | N (l, _, _, _) -> least l
let rec most = function E -> 0 | N (_, x, E, _) -> x | N (_, _, r, _) -> most r
let rec avl = function
  | E -> true
  | N (l, x, r, h) ->
      avl l && avl r && abs (height l - height r) <= 1 && h = 1 + max (height l) (height r)
      && (l = E || most l < x) && (r = E || x < least r)
let node l x r = N (l, x, r, 1 + max (height l) (height r))
let balance l x r =
  match l, r with
  | N (a, y, b, h), _ when h > height r + 1 -> (
      match b with
      | N (c, z, d, k) when k > height a -> node (node a y c) z (node d x r)
      | _ -> node a y (node b x r))
  | _, N (a, y, b, h) when h > height l + 1 -> (
      match a with
      | N (c, z, d, k) when k > height b -> node (node l x c) z (node d y b)
      | _ -> node (node l x a) y b)
  | _ -> node l x r
(*@ val add : int -> {t:t | avl t} -> {v:t | avl v && size v >= size t} *)
let rec add x = function
  | E -> node E x E
  | N (l, y, r, _) as t ->
      if x < y then balance (add x l) y r else if x > y then balance l y (add x r) else t
"""
RED_BLACK = """
type color = R | B
type t = E | T of color * t * int * t
let red = function T (R, _, _, _) -> true | _ -> false
let rec black = function E -> 0 | T (c, l, _, _) -> black l + if c = B then 1 else 0
let rec valid = function
  | E -> true
  | T (c, l, _, r) -> valid l && valid r && black l = black r && (c = B || not (red l || red r))
"""
HELPERS = "sorted height size least most avl node balance red black valid".split()

# A program, and an OCaml test that the result `v` of the call is bad, unless the call fails.
BROKEN = {
    "merge": (
        SORTED + "(*@ val merge : {a:int list | sorted a} -> {b:int list | sorted b}"
        " -> {v:int list | sorted v} *)\n"
        "let rec merge a b = match a, b with [], l | l, [] -> l\n"
        " | x :: s, y :: t -> if x <= y then x :: merge s b else y :: x :: merge s t",
        "not (sorted v)",
    ),
    "long sorted list": (
        SORTED + "(*@ val f : {l:int list | sorted l && len l = 15} -> unit *)\n"
        "let f l = assert (List.nth l 13 = List.nth l 14)",
        None,
    ),
    "rotation that swaps subtrees": (
        AVL.replace("node (node l x c) z (node d y b)", "node (node l x d) z (node c y b)"),
        "not (avl v)",
    ),
    "large balanced tree": (
        AVL + "(*@ val f : {t:t | avl t && size t >= 10} -> unit *)\n"
        "let f t = assert (size t = 15 || height t > 4)",
        None,
    ),
    "red-black tree": (
        RED_BLACK + "(*@ val f : {t:t | valid t && not (red t)} -> unit *)\n"
        "let f = function T (_, T (R, T (_, _, _, T _), _, _), _, _) -> assert false | _ -> ()",
        None,
    ),
}


@needs_ocaml
@pytest.mark.parametrize("name", BROKEN)
def test_a_witness_is_confirmed_by_ocaml(tmp_path, name):
    text, bad = BROKEN[name]
    witness = only(text, ideal=True, hidden=HELPERS)
    replay = f"{text}\n;;\nlet v = ({witness.call})\nlet () = assert (not ({bad or 'false'}))\n"
    assert "Assert_failure" in run_on(tmp_path / "replay.ml", replay, "ocaml").stderr, replay
