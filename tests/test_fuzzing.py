"""A seeded slice of the fuzzer. `python -m tests.fuzzing` runs as much of it as one likes."""

import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pytest

import liquid
from tests.fuzzing import campaign, judge
from tests.fuzzing.faults import Case
from tests.fuzzing.minimiser import minimise
from tests.fuzzing.mutator import mutate
from tests.fuzzing.plants import PLANTS, planted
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


def kinds(text):
    return {fault.kind for fault in judge.judge([Case(text)], Counter())}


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
def test_mutated_benchmarks_agree_with_ocaml():
    cases = [Case(mutate(Random(seed), longest=1000), origin="mutated") for seed in range(6)]
    counts = Counter()
    assert not judge.judge(cases, counts)
    assert counts["verdict unsafe"]


@needs_ocaml
@pytest.mark.parametrize("name", PLANTS)
def test_the_judge_sees_each_planted_bug(name):
    assert not liquid.check(text=EXPOSING[name]).safe
    with planted(name):
        assert kinds(EXPOSING[name]) == {"proved-fails"}


@needs_ocaml
@pytest.mark.parametrize("name", ["calls-forget-nothing", "no-overflow-goals"])
def test_random_programs_catch_a_planted_bug(name):
    command = [sys.executable, "-m", "tests.fuzzing", "--plant", name]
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
    monkeypatch.setattr(judge.liquid, "check", lambda text: {}[text], raising=False)
    (kind,) = kinds("let x = 1")
    assert kind.startswith("crash-KeyError")


@needs_ocaml
def test_a_faulty_program_is_cut_down():
    text = "let g y = y\nlet f x z = (ignore (z + 1)); (assert (x mod 3 >= 0))\n"
    with planted("mod-never-negative"):
        (fault, *_) = judge.judge([Case(text)], Counter())
        smaller = minimise(fault).case.text
    assert "mod 3" in smaller and "let g" not in smaller and "z + 1" not in smaller
