"""The search meets preconditions about the shape of data, and breaks such postconditions."""

import pytest
from library_ocaml import needs_ocaml, run_on
from test_witness import only, search

import liquid
from liquid.base.source import Source
from liquid.core import tree as core
from liquid.core.normalize import normalize
from liquid.logic.horn import Check
from liquid.ml.program import infer_program
from liquid.report import Kind
from liquid.syntax.parser import parse_program
from liquid.typed.walk import nodes
from liquid.witness.search import find_witnesses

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


TREE = """
type 'a t = L | N of 'a t * 'a * 'a t
(*@ type 'a bst = ('a t with N of {v:'a | v < k} t * k:'a * {v:'a | k < v} t) *)
(*@ measure keys = L -> empty | N (l, k, r) -> union (singleton k) (union (keys l) (keys r)) *)
"""
ADD = """
(*@ val add : x:'a -> t:'a bst -> {v:'a bst | keys v = union (singleton x) (keys t)} *)
let rec add x = function
  | L -> N (L, x, L)
  | N (l, k, r) as t -> if x < k then N (add x l, k, r) else if k < x then N (l, k, add x r) else t
"""
STACK = """
type t = { mutable used : int; data : int array }
(*@ invariant t(s) : 0 <= s.used && s.used <= len s.data *)
"""

# A program, its witness and the message.
EXPLAINED = {
    "order": (
        TREE + ADD.replace("if k < x then", "if k <= x then"),
        "add 0 (N (L, 0, L))",
        "`k < v` is false when k is 0 and v is 0, in N (L, 0, N (L, 0, L))",
    ),
    "set": (
        TREE + ADD.replace("N (add x l, k, r)", "N (add x l, k, L)"),
        None,
        "`keys v = union (singleton x) (keys t)` is false when v is N (N (L, ",
    ),
    "measure": (
        "(*@ measure sum = [] -> 0 | x :: t -> x + sum t *)"
        " (*@ val f : l:int list -> {v:int list | sum v = sum l} *)"
        " let f = function [] -> [] | _ :: t -> t",
        "f [1]",
        "`sum v = sum l` is false when v is [] and l is [1], so that sum v is 0 and sum l is 1",
    ),
    "later field": (
        "type t = E | C of int * int * t"
        " (*@ val f : (t with C of {v:int | v = hi - 700} * hi:int * _) -> unit *)"
        " let f = function C (_, _, C (_, hi, _)) -> assert (hi < 0) | _ -> ()",
        None,
        "the assertion is false",
    ),
    "nodes inside a list": (
        "type t = T of int * t list (*@ val f : unit -> (t with T of {v:int | v > 0} * _) *)"
        " let f () = T (1, [T (2, []); T (0, [])])",
        "f ()",
        "`v > 0` is false when v is 0, in T (0, [])",
    ),
    "index": (
        "(*@ val f : {n:int | 0 <= n && n < 9} -> {v:int | v <= index} array *)"
        " let f n = Array.make n (n / 3)",
        "f 3",
        "`v <= index` is false when v is 1 and index is 0",
    ),
    "long value": (
        "let rec size = function [] -> 0 | _ :: t -> 1 + size t"
        " (*@ val l : {v:int list | size v < 3000} *) let l = List.init 3000 abs",
        "()",
        "so that size v is 3000",
    ),
    "made with its invariant": (
        STACK + "let f s = assert (s.used < 3)",
        "f { used = 3; data = [|0; 0; 0|] }",
        "the assertion is false",
    ),
}


@pytest.mark.parametrize("name", EXPLAINED)
def test_a_witness_is_small_and_explained(name):
    text, call, message = EXPLAINED[name]
    witness = only(text, ideal=True, hidden=HELPERS)
    assert witness.call == (call or witness.call)
    assert message in witness.message


ADMIT_NO_FAILURE = {
    "balanced tree": AVL,
    "search tree": TREE + ADD,
    "invariant": STACK + "let f s g = g (); if s.used > 0 then s.data.(s.used - 1) else 0",
    "index": "(*@ val f : {v:int | 0 <= v && v <= index} array -> unit *)"
    " let f a = Array.iter (fun i -> ignore a.(i)) a",
    "variable called index": "(*@ val f : index:int -> {v:int | v = index} array *)"
    " let f n = [|n; n|]",
    "variable called empty": TREE + "(*@ val f : empty:int -> {v:int t | keys v = empty} *)"
    " let f _ = L",
    "abstract type": "module M : sig type t val make : int -> t val f : t -> int end = struct"
    " type t = E | C of int * t let rec size = function E -> 0 | C (_, t) -> 1 + size t"
    " let make n = C (max n 1, E) (*@ val f : {t:t | size t > 0} -> int *)"
    " let f = function E -> 0 | C (n, _) -> 1 / n end",
}


@pytest.mark.parametrize("name", ADMIT_NO_FAILURE)
def test_no_admitted_run_fails(name):
    assert not search(ADMIT_NO_FAILURE[name], ideal=True, hidden=HELPERS, thorough=False)


@pytest.mark.parametrize(
    ("code", "call", "claim"),
    [
        ("let f s = s.used <- s.used + 1", "f { used = 0; data = [||] }", "s.used <= len s.data"),
        ("let f n = { used = min n 0; data = [||] }", "f (-1)", "0 <= s.used"),
        ("type p = P of int (*@ invariant p(v) : not (is_P v) *) let f () = [P 0]", "f ()", "not"),
    ],
)
def test_a_construction_or_a_write_breaks_an_invariant(code, call, claim):
    typed = infer_program(parse_program(Source("program.ml", (STACK + code).encode())))
    program, f = normalize(typed), typed.exported["f"]
    made = core.Tuple | core.Construct | core.Write
    node = next(each for each in nodes(program.functions[f]) if isinstance(each, made))
    check = program.upheld.setdefault(node, Check(Kind.SPEC, f.span, "f"))
    witness = find_witnesses(program, [("f", f, f.type)], [check], [], True).witnesses[check]
    assert witness.call == call
    assert witness.message.startswith(f"`{claim}")


PAIR = """type t = { mutable lo : int; mutable hi : int }
(*@ invariant t(v) : v.lo <= v.hi *)
exception Bad of t
"""
BAD, MEND = "s.lo <- 1; ignore (Random.bits ()); s.hi <- 0", "s.hi <- 1"
NEW = "let s = { lo = 0; hi = 0 } in"


def refuted(code):
    (report,) = liquid.check(text=PAIR + code, cache=False).files
    assert not report.errors
    return [check for check in report.checks if check.status == "refuted"]


@pytest.mark.parametrize(
    ("code", "moment"),
    [
        (f"let f s = {BAD}", "the call returns"),
        (f"let f () = {NEW} {BAD}; [Some s]", "the call returns"),
        (f"let f r = {NEW} {BAD}; r := s", "the call returns"),
        (f"let f q = {NEW} {BAD}; Queue.add s q", "the call returns"),
        (f"let f () = {NEW} {BAD}; fun () -> s.lo", "the call returns"),
        (f"let g s () = s.lo let f () = {NEW} {BAD}; Some (g s)", "the call returns"),
        (f"let f = {NEW} fun () -> {BAD}", "the call returns"),
        (f"let f s b = {BAD}; if b then raise Exit; {MEND}", "the call raises"),
        (f"let f () = {NEW} {BAD}; raise (Bad s)", "the call raises"),
        (f"let f s k = {BAD}; k (); {MEND}", "the callback is called"),
        (f"let f k = {NEW} {BAD}; k s; {MEND}", "the callback is called"),
        (f"let it = {NEW} {BAD}; s", "the top level ends"),
    ],
)
def test_an_invariant_fails_at_the_last_write_before_the_client_sees_it(code, moment):
    (check,) = refuted(code)
    line = (PAIR + code).splitlines()[check.location.line - 1]
    assert line[check.location.column :].startswith("s.hi <- 0")
    assert f", as {moment}" in check.message


@pytest.mark.parametrize(
    "code",
    [
        f"let f s = {BAD}; if Random.bool () then print_int s.lo; {MEND}",
        f"let mend s = {MEND} let f s = {BAD}; mend s",
        f"let f s = try {BAD}; raise Exit with Exit -> {MEND}",
        f"let f () = let s = {{ lo = 1; hi = 0 }} in {MEND}; s",
        f"let f () = {NEW} {BAD}; s.lo",
        f"let f k = {NEW} {BAD}; k (); {MEND}; s",
        f"let () = {NEW} {BAD}",
    ],
)
def test_a_gap_that_no_client_can_see_has_no_witness(code):
    assert not refuted(code)
