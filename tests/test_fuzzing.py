"""A seeded slice of the fuzzer. `python -m tests.fuzzing` runs as much of it as one likes."""

import re
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import pytest

from tests.fuzzing import campaign, judge, structures
from tests.fuzzing.faults import Case
from tests.fuzzing.large import as_large, as_large_and_audited
from tests.fuzzing.minimiser import minimise
from tests.fuzzing.mutator import mutate
from tests.fuzzing.plants import PLANTS, planted
from tests.fuzzing.projects import entries, generator, tree
from tests.fuzzing.projects import judge as project_judge
from tests.fuzzing.projects import minimiser as project_minimiser
from tests.library_ocaml import needs_ocaml

# Each fails in OCaml, and is proved once the bug of that name is planted.
EXPOSING = {
    "calls-forget-nothing": "let f r g = if !r > 0 then (g (); 1 / !r) else 0",
    "covariant-arrays": (
        "let put a = a.(0) <- 0\n"
        "let f () = let a = [|1|] in put a; Array.iter (fun x -> assert (x > 0)) a"
    ),
    "operands-left-to-right": "let f x = (if x = 0 then raise Exit else 1) + 1 / x",
    "mod-never-negative": "let f x = [|1; 2; 3|].(x mod 3)",
    "no-overflow-goals": "let f x = if x > 0 then assert (x + 1 > 0)",
    "floats-are-ordered": "let g x y = assert (x <= y || y < x)\nlet f u = g u 1.",
    "for-stops-early": "let f a = for i = 0 to Array.length a do a.(i) <- 0 done",
    "fixpoint-does-not-requeue": (
        "let rec g n x y = if n <= 0 then y else g (n - 1) (x - 1) x\n"
        "let f n = assert (g (n land 7) 2 2 > 0)"
    ),
    "handlers-miss-raising-calls": (
        "let f g = let r = ref 1 in try r := 0; g (); r := 1; 0 with _ -> 1 / !r"
    ),
    "exists-validates-like-for-all": (
        "let f l = if List.exists (fun x -> x > 0) l then List.iter (fun x -> assert (x > 0)) l"
    ),
}

PAIR = "type t = { mutable lo : int; mutable hi : int }\n"
GUARDED = PAIR + "(*@ invariant t(v) : v.lo < v.hi *) let make () = { lo = 0; hi = 1 }\n"
WIDTH = "\nlet width s = assert (s.lo < s.hi)"
CHECK = "let rec check = function x :: (y :: _ as t) -> assert (x <= y + 0); check t | _ -> ()\n"
TREE = "type t = L | N of t * int * t\n"
# Likewise, in the relational encoding.
EXPOSING_DEEP = {
    "below-is-skipped": CHECK + "let rec g n = if n > 0 then n :: g (n - 1) else []\n"
    "let f n = check (g (n land 3))",
    "any-order-is-the-same": TREE
    + "let rec g n = if n <= 0 then L else N (g (n - 1), n, g (n - 1))\n"
    "let rec h = function N (N (_, x, _) as l, y, _) -> assert (x > y); h l | _ -> ()\n"
    "let f n = h (g (n land 3))",
    "covariant-object-invariants": PAIR
    + "let rec g s n = if n > 0 then (s.hi <- s.lo; g s (n - 1))\n"
    "let f n = let s = { lo = n land 3; hi = 4 } in let h = g in h s (n land 1);\n"
    "assert (s.lo < s.hi)",
    "covariant-positions": "let rec g a n = if n > 0 then (a.(0) <- 1; g a (n - 1))\n"
    "let f n = let a = [|0; 1|] in g a (n land 1); assert (a.(0) <= 0)",
    "set-ignores-the-index": "let f i = let a = [|0; 1|] in a.(i land 1) <- 1; assert (a.(0) <= 0)",
    "unpacked-objects-have-their-invariant": GUARDED
    + "let f s = let i = s.lo in s.lo <- s.hi; ignore (1 / (s.hi - s.lo)); s.lo <- i",
    "calls-pack-nothing": GUARDED + "let gap s = if s.lo < s.hi then 1 else 0 let other = gap\n"
    "let f s = let i = s.lo in s.lo <- s.hi; let n = gap s in s.lo <- i; 1 / n",
    "raises-pack-nothing": GUARDED
    + "let f s n = let i = s.lo in s.lo <- s.hi; ignore (1 / n); s.lo <- i"
    + WIDTH,
    "objects-never-alias": GUARDED
    + "let g s t = let i = s.lo in s.lo <- s.hi; let ok = t.lo < t.hi in\n"
    "s.lo <- i; assert ok let f s = let h = g in h s s",
    "joins-forget-what-is-unpacked": GUARDED
    + "let f s b = (if b then s.lo <- s.hi); assert (s.lo < s.hi)",
    "lent-objects-come-back-packed": GUARDED
    + "let close s = s.lo <- s.hi let f s = close s; assert (s.lo < s.hi)",
    "entries-have-preconditions-on-cells": "let f r = 1 / !r",
    "postconditions-hold-of-the-first-path": (
        "let g r b = if b then r := 1 else r := 0 let f r b = g r b; 1 / !r"
    ),
    "callbacks-have-no-effects": "let g r k = if !r > 0 then (k (); 1 / !r) else 0\n"
    "let f r = g r (fun () -> r := 0)",
    "segments-outlast-writes": "let f a = for i = 0 to Array.length a - 1 do\n"
    "if a.(i) = 0 then raise Exit done; if Array.length a > 1 then (a.(0) <- 0; a.(1) <- 1);\n"
    "Array.iter (fun x -> ignore (1 / x)) a",
    "segments-hold-on-entry": "let f n = let a = Array.make 3 0 in\n"
    "for i = 1 to 2 do a.(i) <- 1 done; 1 / a.(n land 1)",
    "measures-drop-a-summand": TREE
    + "let rec size = function L -> 0 | N (l, _, r) -> 1 + size l + size r\n"
    "(*@ measure nodes = L -> 0 | N (l, _, r) -> 1 + nodes l + nodes r *)\n"
    "(*@ val f : t -> u:t -> {v:t | nodes v = nodes u + 1} *) let f t u = N (t, 0, u)\n"
    "(*? let f t u = Harness.ensures (size (f t u) = size u + 1) *)",
    "measures-are-never-negative": (
        "let rec low = function [] -> 0 | x :: t -> if x > 0 then low t else x\n"
        "let f l = assert (low l >= 0)"
    ),
    "callbacks-change-nothing": (
        "let r = ref 0\nlet f l = r := 1; List.iter (fun () -> r := 0) l; 1 / !r"
    ),
    "reversal-keeps-the-order": CHECK + "let f l = check (List.rev (List.sort Int.compare l))",
    "any-comparison-sorts": CHECK + "let f l = check (List.sort (fun x y -> compare y x) l)",
    "keys-have-one-source": TREE + "let rec g t x = match t with L -> x | N (l, y, _) -> g l y\n"
    "let f n = assert (g (if n > 0 then L else N (L, 1, L)) 0 > 0)",
    "abstract-values-never-leak": (
        "module M : sig type t type box = Box of t val box : box val one : t val f : t -> int end\n"
        "= struct type t = int * int type box = Box of t let box = Box (0, 0) let one = (1, 1)\n"
        "let f (x, _) = 1 / x end"
    ),
}

# Likewise, on the cones of a large program.
EXPOSING_LARGE = {
    "every-type-is-closed": "type t = { n : int } let one () = { n = 1 } let f r = 1 / r.n",
    "writes-keep-closed-invariants": PAIR
    + "let l = ref [] let add () = l := { lo = 0; hi = 1 } :: !l\n"
    "let f () = add (); List.iter (fun s -> s.hi <- 0) !l;\n"
    "List.iter (fun s -> assert (s.lo < s.hi)) !l",
    "users-are-not-listed": "let g x = 1 / x let f x = g x",
    "cones-take-one-clause": "let g x = 1 / x let f x = g 1 + g x + g 1",
    "writes-through-aliases-are-not-demanded": EXPOSING["covariant-arrays"],
    "operations-stay-exact": EXPOSING["no-overflow-goals"],
    "later-proofs-never-overflow": "let f k = let i = ref 0 and j = ref k in\n"
    "while !i < 2 do incr i; j := !j + 3 done; assert (!j - k = 3 * !i && !j >= k)",
}

# The other plants, each with a theme, what to look for in its projects, the fault, and the number
# of a project that shows it. If a theme changes, the search goes on from that number.
EXPOSING_PROJECTS = [
    ("polymorphic-variants-hold-nothing", "sealed", "`Ok", "proved-fails", 3047),
    ("every-parameter-is-tracked", "sealed", r"give.*Deep\d", "proved-fails", 1573),
    ("every-parameter-is-tracked", "sealed", r"'a w\d+ = W\d+ of 'a \| L", "proved-fails", 1219),
    ("only-entries-cross-a-signature", "sealed", r"give.*\(E\d", "proved-fails", 441),
    ("only-entries-cross-a-signature", "passed_on", "", "proved-fails", 193),
    (
        "private-values-are-opaque",
        "sealed",
        r"t1 = private (int ref|int arr|. cell)",
        "proved-fails",
        977,
    ),
    ("applications-never-alias", "aliases", r"(?s)mutable n.*Cell \(Int", "proved-fails", 295),
    ("parameter-types-are-new", "aliases", r"Make\d+ \(X : sig type t = ", "proved-fails", 23),
    ("invariants-have-one-name", "aliases", "invariant", "proved-fails", 71),
    ("with-module-equates-values", "parameters", "with module", "proved-fails", 647),
    (
        "unchecked-code-applies-no-functor",
        "parameters",
        "(object|rec R).*R = Make",
        "proved-fails",
        1509,
    ),
    ("unchecked-files-hide-nothing", "neighbours", "", "proved-fails", 161),
    ("matches-read-once", "matches", "a = b|b - a", "proved-fails", 193),
    ("unsupported-functions-end-the-search", "primitives", "let unpacks", "witness-lost", 2539),
    ("hidden-declarations-are-required", "primitives", "include F", "rejected", 2737),
    ("any-wrap-is-assumed", "growth", r"h \* 31", "assumed-fails", 303),
    ("earlier-arms-are-ignored", "handlers", "raise e", "handled-fails", 415),
    ("reporting-handlers-excuse", "handlers", r"\*\) exit", "handled-fails", 521),
    ("mentions-are-uses", "helpers", "let _ = helper", "proved-fails", 1131),
    ("tests-hide-entries", "helpers", r"Main\.", "finding-lost", 493),
    ("signatures-are-entered-in-part", "sealed", r"let \(\) = let open", "proved-fails", 2831),
    ("primitives-are-trusted", "primitives", "16u", "unchecked-fails", 327),
    ("formats-never-fail", "formats", "", "unchecked-fails", 97),
    ("any-suffix-is-chopped", "library", "chop_suffix", "proved-fails", 205),
    ("sequences-are-snapshots", "observations", "Queue.push 2", "bad-witness", 167),
    (
        "the-library-shares-nothing",
        "observations",
        r"(?s)\[1\].*List.(stable_)?sort",
        "bad-witness",
        2253,
    ),
    ("printers-end-the-search", "primitives", "register_printer", "witness-lost", 2213),
]


def kinds(text, deep=False):
    return {fault.kind for fault in judge.judge([Case(text, deep=deep)], Counter())}


def test_a_case_depends_only_on_its_seed_and_number():
    assert campaign.case(1, 2) == campaign.case(1, 2) != campaign.case(2, 2)


def test_damaged_input_always_gets_a_report():
    counts, faults = campaign.damaged_inputs(0, range(400))
    assert not faults
    assert counts["verdict error"] and counts["verdict safe"]


@needs_ocaml
def test_generated_programs_agree_with_ocaml():
    counts, faults = campaign.programs(0, range(60), campaign.Mix(mutants=0, structures=0))
    assert not faults
    assert counts["verdict safe"] > 20 and counts["verdict unsafe"] > 8
    assert counts["compared witnesses"] > 8 and counts["compared interpreter runs"] > 45
    # The caller finds most of the known bugs by itself, so it would find unknown ones.
    assert counts["failed refuted"] > 0.8 * counts["checks refuted"]


@needs_ocaml
def test_programs_that_are_checked_as_large_ones_agree_with_ocaml():
    with as_large_and_audited():
        counts, faults = campaign.programs(5, range(140, 170), campaign.Mix(mutants=0))
    assert not faults
    assert counts["verdict safe"] > 8 and counts["verdict unsafe"] > 4


@needs_ocaml
def test_projects_that_are_checked_as_large_ones_agree_with_ocaml():
    with as_large_and_audited():
        counts, faults = campaign.projects(0, range(180, 200))
    assert not faults
    assert counts["unslipped safe"] >= 4 and counts["slipped failed in OCaml"] >= 4


@pytest.mark.parametrize("name", structures.names())
def test_each_specimen_is_well_typed(name):
    assert not judge._typed(structures.specimen(Random(0), name)).unsupported


@needs_ocaml
def test_damaged_specimens_agree_with_ocaml():
    counts, faults = campaign.programs(0, range(15), campaign.Mix(structures=1))
    assert not faults
    assert counts["verdict safe"] and counts["compared annotated witnesses"]


@needs_ocaml
@pytest.mark.parametrize("call", ["f 1", "f (-1)"])
def test_a_witness_must_meet_the_precondition_and_break_the_spec(call, monkeypatch):
    text = """(*@ val f : {x:int | x >= 0} -> {v:int | v > 0} *) let f x = x
        (*? let f x = Harness.requires "f" (x >= 0); Harness.ensures (f x > 0) *)"""
    assert not kinds(text)
    tested = judge.oracle.tested
    monkeypatch.setattr(judge.oracle, "tested", lambda n, **run: tested(n, **run | {"call": call}))
    assert kinds(text) == {"bad-witness"}


@needs_ocaml
def test_mutated_benchmarks_agree_with_ocaml():
    cases = [Case(mutate(Random(seed), longest=1000), origin="mutated") for seed in range(6)]
    counts = Counter()
    assert not judge.judge(cases, counts)
    assert counts["verdict unsafe"]


@needs_ocaml
@pytest.mark.parametrize("name", sorted(PLANTS.keys() - {n for n, *_ in EXPOSING_PROJECTS}))
def test_the_judge_sees_each_planted_bug(name):
    text, deep = (EXPOSING | EXPOSING_DEEP | EXPOSING_LARGE)[name], name in EXPOSING_DEEP
    with as_large() if name in EXPOSING_LARGE else nullcontext():
        assert not kinds(text, deep)
        with planted(name):
            assert kinds(text, deep) == {"proved-fails"}


@needs_ocaml
@pytest.mark.parametrize(
    ("name", "first"), [("calls-forget-nothing", 0), ("no-overflow-goals", 50)]
)
def test_random_programs_catch_a_planted_bug(name, first):
    command = [sys.executable, "-m", "tests.fuzzing", "--plant", name, "--first", str(first)]
    command += ["--mutants", "0", "--structures", "0"]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, text=True)
    assert f"{name}: caught after" in done.stdout


@needs_ocaml
def test_a_wrong_witness_is_a_fault(monkeypatch):
    replayed = judge.oracle.replayed

    def another_call(number, text, setup, call):
        return replayed(number, text, setup, "f 1")

    monkeypatch.setattr(judge.oracle, "replayed", another_call)
    assert kinds("let f x = 1 / x") == {"bad-witness"}


@needs_ocaml
def test_a_wrong_interpreter_is_a_fault(monkeypatch):
    typed = judge._typed
    monkeypatch.setattr(judge, "_typed", lambda text: typed(text.replace("41", "42")))
    assert kinds("let f () = 41") == {"interpreter"}


@needs_ocaml
def test_a_crash_is_a_fault(monkeypatch):
    monkeypatch.setattr(judge.liquid, "check", lambda text, **_: {}[text], raising=False)
    (kind,) = kinds("let x = 1")
    assert kind.startswith("crash-KeyError")


@needs_ocaml
def test_a_faulty_program_is_cut_down():
    text = "let g y = y\nlet f x z = (ignore (z + 1)); (assert (x mod 3 >= 0))\n"
    with planted("mod-never-negative"):
        (fault, *_) = judge.judge([Case(text)], Counter())
        smaller = minimise(fault).case.text
    assert "mod 3" in smaller and "let g" not in smaller and "z + 1" not in smaller


def test_a_project_depends_only_on_its_seed_and_number():
    assert generator.generate(1, 2) == generator.generate(1, 2) != generator.generate(2, 2)


@needs_ocaml
def test_generated_projects_agree_with_ocaml():
    counts, faults = campaign.projects(3, range(50))
    assert not faults
    # Enough are proved, and enough of their twins fail, for a wrong proof to show.
    assert counts["unslipped safe"] >= 10 and counts["slipped failed in OCaml"] >= 14
    assert counts["compared witnesses"] >= 5


@needs_ocaml
def test_only_the_slipped_heap_projects_fail():
    counts, faults = campaign.projects(1, range(12), ["heap"])
    assert not faults
    assert counts["slipped failed in OCaml"] >= 4 and not counts["unslipped failed in OCaml"]


def value(name, code="0", **more):
    return tree.Item(f"let {name} = {code}", f"val {name} : int", name, **more)


SEALED = tree.Module("M", (value("f"), value("g", "f")), tree.Sealing.INLINE)
CHAIN = (value("f"), value("g", "f"))


@pytest.mark.parametrize(
    ("items", "interface", "options", "expected"),
    [
        (CHAIN, False, {}, "g"),
        (CHAIN, True, {}, "f g"),
        (CHAIN, False, {"library": True}, "f g"),
        (CHAIN, True, {"entries": ("f",)}, "f"),
        (CHAIN, False, {"program": True}, ""),
        ((value("f", "g"), value("g", "f")), False, {}, "f g"),
        ((value("f"), tree.Item("let _ = f", inert=True)), False, {}, "f"),
        ((value("f"), tree.Item("let () = f")), False, {}, ""),
        ((SEALED,), False, {}, "M.f M.g"),
        ((tree.Module("M", CHAIN),), False, {}, "M.g"),
    ],
)
def test_the_oracle_follows_the_rules_for_entries(items, interface, options, expected):
    test = tree.File("Test", (tree.Item("let () = Main.g"),), role=tree.Role.USER)
    project = tree.Project((tree.File("Main", items, interface), test), **options)
    found = entries.entries(project, entries.placed(project))
    assert [each.path for each in found] == expected.split()


def first_fault(name, theme, pattern, kind, first):
    """In a generated project that has none until the bug is planted."""
    projects = (generator.generate(0, number, [theme]) for number in range(first, first + 4000, 2))
    matching = (each for each in projects if re.search(pattern, "".join(each.texts().values())))
    for project in islice((each for each in matching if not each.front_end), 30):
        with planted(name):
            faults = project_judge.judge([project], Counter())
        for fault in faults:
            if fault.kind == kind and not project_judge.judge([fault.case], Counter()):
                return fault
    return None


@needs_ocaml
@pytest.mark.parametrize(("name", "theme", "pattern", "kind", "first"), EXPOSING_PROJECTS)
def test_generated_projects_catch_each_planted_bug(name, theme, pattern, kind, first):
    assert first_fault(name, theme, pattern, kind, first)


@needs_ocaml
def test_a_faulty_project_is_cut_down():
    fault = first_fault("reporting-handlers-excuse", "handlers", "exit", "handled-fails", 521)
    spare = tree.File("Spare", (value("spare"),))
    padded = replace(fault.case, files=(spare, *fault.case.files), strict=True)
    with planted("reporting-handlers-excuse"):
        smaller = project_minimiser.minimise(replace(fault, case=padded))
    assert smaller.kind == fault.kind
    assert len(smaller.case.files) == 1 and not smaller.case.options
