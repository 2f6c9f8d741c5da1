"""A large program is decided on the cones of its checks, with constraints made on demand."""

from unittest.mock import patch

import pytest
from test_programs import PROGRAMS, marks, name_of, run

import liquid
from liquid.core.analysis.slicing import LARGE_SLICE
from liquid.driver.refutation import Refutation
from liquid.refine.rules import bindings
from liquid.solve.fixpoint import Fixpoint
from tests.fuzzing.large import as_large, as_large_and_audited

FAILING = [path for path in PROGRAMS if any(mark[1] == "refuted" for mark in marks(path))]
STACK = """\
module M : sig type t {0} val make : unit -> t val push : t -> unit val top : t -> int {1} end =
struct
  type t = {{ mutable n : int; mutable a : int array }}
  let make () = {{ n = 0; a = Array.make 4 0 }}
  let push s = if s.n < Array.length s.a then s.n <- s.n + 1
  let top s = if s.n > 0 then s.a.(s.n - 1) else 0
  {2}
end
"""
FIELDS = "{ mutable n : int; mutable a : int array }"
FILLER = f'print_string "{"x" * (LARGE_SLICE // 2)}"'
# Each is safe with the first text in place of `@`, and can fail with the second.
TWINS = {
    "a write elsewhere": (
        STACK.format("", "val cut : t -> unit", "let cut s = s.a <- [||]@"),
        "; s.n <- 0",
        "",
    ),
    "a client's write": (STACK.format(f"= @ {FIELDS}", "", ""), "private", ""),
    "a callback in between": (
        STACK.format(
            "", "val cut : (unit -> unit) -> t -> unit", "let cut f s = s.a <- [||]; @; s.n <- 0"
        ),
        "ignore f",
        "f ()",
    ),
    "a polymorphic variant": (
        STACK.format(
            "",
            "val fresh : unit -> [ `S of t ]",
            "let fresh () = `S { n = @; a = [| 0 |] }",
        ),
        "1",
        "2",
    ),
    "a stored continuation": (
        "type d = { mutable k : d -> int; mutable i : int; s : string }\n"
        "let rec get d =\n"
        "  if d.i < String.length d.s then Char.code d.s.[d.i] else (d.k <- back; 0)\n"
        "and back d = if d.i > @ then d.i <- d.i - 1; d.k <- get; 1\n"
        "let run s = let d = { k = get; i = 0; s } in ignore (d.k d); ignore (d.k d); d.k d\n"
        "let main s = run s + (let d = { k = back; i = 0; s } in ignore (d.k d); d.k d)",
        "0",
        "-1",
    ),
    "a constructor in a table": (
        "type e = Nop | Div of int\n"
        "let table : (string, e) Hashtbl.t = Hashtbl.create 3\n"
        "let add k n = Hashtbl.replace table k (if n > @ then Div n else Nop)\n"
        "let use k = match Hashtbl.find table k with Div n -> 10 / n | Nop -> 0",
        "0",
        "-1",
    ),
    "a cast": (
        "type e = Nop | Div of int\n"
        "let use = function Div n -> 10 / n | Nop -> 0\n"
        "let main b = use (if b then Div 1 else @)",
        "Nop",
        "Obj.magic (Some 0)",
    ),
    "an exception that a client raises": (
        "type e = Div of int | Nop\nexception E of e\n"
        "let main f = try f (); 0 with E e -> (match @ with Div n -> 10 / n | Nop -> 0)\n"
        "let other () = raise (E (Div 1))",
        "Div 2",
        "e",
    ),
    "a caller that is generated late": (
        "let get a i = a.(i)\n"
        "let first a = if Array.length a > 0 then get a 0 else 0\n"
        "let second a = let g = get a in if Array.length a > @ then g 1 else 0",
        "1",
        "0",
    ),
    "a precondition that is passed on": (
        "let nth = Array.get [| 1; 2 |]\nlet first () = nth 0\nlet second () = nth @",
        "1",
        "2",
    ),
    "a sum that wraps": (
        "let f x = if x > 0 && x < @ then assert (x + 1 > 0)",
        "9",
        "x + 1 || x > 0",
    ),
    "a wrap that spoils the proof of a later strategy": (
        "let f n k = if n < 9 && 0 <= k && k <= @ then let i = ref 0 and j = ref k in\n"
        "  while !i < n do incr i; j := !j + 3 done; assert (!j - k = 3 * !i && !j >= k)",
        "9",
        "max_int",
    ),
    "a constructor that is copied into several slices": (
        "module M : sig\n"
        "  type 'a t val make : unit -> int t val use : int t -> int val less : 'a -> 'a -> bool\n"
        "end = struct\n"
        "  type 'a t = { n : int; v : 'a }\n"
        "  let less a b = a < b\n"
        "  let of_int n = { n; v = 0 }\n"
        f"  let make () = {FILLER}; of_int 0\n"
        f"  let use t = {FILLER}; 10 / (@).n + t.v + (of_int 1).n\n"
        "end",
        "of_int 2",
        "t",
    ),
    "a long chain of sums": (
        "let f a = if a > 0 && a <= @ then let b = a + 1 in "
        + "let b = b + 1 in " * 20
        + "assert (b > a)",
        "max_int - 21",
        "max_int - 20",
    ),
}


@pytest.fixture(autouse=True)
def large():
    with as_large():
        yield


@pytest.fixture
def no_search(large):
    """A failing run would hide a wrong proof."""
    with patch.object(Refutation, "search", lambda *_, **__: None):
        yield


def checked(text, **options):
    (file,) = liquid.check(text=text, front_end="builtin", cache=False, **options).files
    assert not file.errors and not file.unsupported
    return file


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_is_proved_only_if_it_is_safe(name, no_search):
    text, safe, unsafe = TWINS[name]
    assert checked(text.replace("@", safe)).verdict == "safe"
    assert checked(text.replace("@", unsafe)).verdict == "unknown"


@pytest.mark.parametrize("path", FAILING, ids=name_of)
def test_no_check_that_can_fail_is_proved(path, capsys, monkeypatch, no_search):
    monkeypatch.chdir(path.parent)
    _, report = run(path, capsys, "--effort=0", "--no-cache")
    assert report["verdict"] == "unknown"
    open = {(c["line"], c["kind"]) for c in report["checks"] if c["status"] != "proved"}
    assert {(line, kind) for line, mark, kind, _ in marks(path) if mark == "refuted"} <= open


def test_a_function_that_bears_on_no_check_is_not_generated(monkeypatch):
    bodies, check_body = [], bindings._check_body

    def counted(g, node, *rest):
        bodies.append(node.names)
        check_body(g, node, *rest)

    monkeypatch.setattr(bindings, "_check_body", counted)
    text = (
        "let show s = print_string s\n"
        "let sum a = show {||}; for i = 1 to Array.length a do a.(i - 1) <- 0 done"
    )
    assert checked(text).verdict == "safe"
    assert bodies == [("a",)]


def test_a_proof_that_rests_on_an_assumed_access_is_assumed():
    text = (
        "let n = ref 0\nlet tick () = incr n\n"
        "let f a = if !n < Array.length a then (ignore (Array.unsafe_get a !n); a.(!n)) else 0"
    )
    assert [check.status for check in checked(text).checks] == ["assumed", "assumed"]


@pytest.mark.parametrize(
    "text",
    [
        "let f a i = a.(i)\nlet main () = if 1 > 2 then f [||] 0 else 0",
        "let f a i = a.(i)\nlet main x = if x > 0 && x < 0 then f [| 1 |] 0 else 0",
        "let r = ref 1\nlet f () = r\nlet use () = 10 / !r\n"
        "let table = Hashtbl.create 1\nlet () = Hashtbl.add table 0 f",
        "type t = { mutable n : int }\nlet r = { n = 1 }\nlet f () = r\nlet use () = 10 / r.n\n"
        "let register _ = ()\nlet () = register f",
    ],
)
def test_a_function_that_no_run_calls_is_an_entry(text):
    report = checked(text)
    assert "f" in report.entries and report.verdict == "unsafe"


def test_polymorphic_recursion_gets_no_templates_per_call(no_search):
    text = (
        "type 'a nested = Flat of 'a | Nest of ('a * 'a) nested\n"
        "let rec last : 'a. 'a nested -> ('a -> int) -> int = fun nested use ->\n"
        "  match nested with Flat x -> use x | Nest inner -> last inner (fun (_, x) -> use x)\n"
        "let main () = last (Nest (Flat (1, 0))) (fun n -> 10 / n)"
    )
    with as_large_and_audited():
        assert checked(text).verdict == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "(*@ val f : x:int -> {v:int | v > x} *) let f x = x + 1\nlet g x = assert (f x > x)",
        "let f a i = if i >= 0 && i + 1 < Array.length a then\n"
        "  (ignore (Array.unsafe_get a (i + 1)); a.(i + 1)) else 0",
        "type t = { lo : int; hi : int } (*@ invariant t(v) : v.lo < v.hi *)\n"
        "let make x = { lo = x; hi = x + 1 }\nlet g t = assert (t.lo < t.hi)",
    ],
)
def test_a_proof_that_rests_on_a_silent_check_that_may_wrap_is_none(text, no_search):
    assert [check.status for check in checked(text).checks] == ["unproved", "unproved"]


def test_more_effort_tries_more():
    text = (
        "let f n = let i = ref 0 and j = ref 0 in\n"
        "  while !i < n do incr i; j := !j + 3 done; assert (!j mod 3 = 0)"
    )
    assert [checked(text, ideal=True, effort=n).verdict for n in (0, 1)] == ["unknown", "safe"]


def test_an_operation_still_wraps_when_its_component_is_solved_again(monkeypatch, no_search):
    """As it is after a strategy's budget has run out half-way."""
    solve = Fixpoint._solve

    def twice(self, *component):
        solve(self, *component)
        self.prover.unwind()
        solve(self, *component)

    monkeypatch.setattr(Fixpoint, "_solve", twice)
    assert checked("let f x = if x > 0 then assert (x + 1 > 0)").verdict == "unknown"
