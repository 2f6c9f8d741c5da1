"""`--timeout` ends the whole run, wherever it is, and keeps what was proved."""

import gc
import sys
import time
from pathlib import Path

import pytest
import z3

import liquid
from liquid import cli
from liquid.base import clock
from liquid.base.source import readable
from liquid.driver import attempt, outcomes, refutation, schedule, slices, strategy, units, workers
from liquid.driver import program as driver_program
from liquid.ml import program
from liquid.typed.formats import conversions

FIRST = "let first a = if Array.length a > 0 then a.(0) else 0\n"
MIXED = f"""{FIRST}\
let cubes n = if 0 <= n && n < 100_000 then assert (n * n * n mod 7 <> 2)
let middle a i j = if 0 <= i && i <= j && j < Array.length a then a.(i + (j - i) / 2) else 0
let wraps x = if x > 0 then assert (x + x > 0)
let last a = a.(Array.length a - 1)
let main () = first [| 1 |]
"""
LIMIT = 100


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stall(monkeypatch, owner, name, when=lambda *_: True):
    """Makes a step use up its time, and stay busy in liquid's own code until it is stopped.

    The clock jumps, so that the tests are quick and do not depend on the machine's load.
    """
    step, real, skipped = getattr(owner, name), time.monotonic, [0]

    def endless(*args, **more):
        if when(*args):
            skipped[0] = clock._deadline - real()
            end = real() + 20
            while real() < end:
                readable("")
            pytest.fail("it was not stopped")
        return step(*args, **more)

    monkeypatch.setattr(time, "monotonic", lambda: real() + skipped[0])
    monkeypatch.setattr(driver_program, "LONGEST_GRACE", LIMIT)
    monkeypatch.setattr(owner, name, endless)


@pytest.mark.parametrize(
    ("owner", "name"),
    [
        (units, "parse_program"),
        (program.Project, "add_file"),
        (driver_program, "normalize"),
        (slices, "Slicer"),
        (driver_program, "generate"),
        (strategy, "Overflow"),
    ],
)
def test_nothing_is_proved_before_the_overflow_phase_has_ended(owner, name, monkeypatch):
    stall(monkeypatch, owner, name)
    (file,) = liquid.check(text=MIXED, timeout=LIMIT).files
    assert file.verdict == "unknown"
    assert all(check.undecided for check in file.checks)
    assert "time limit of 100 s" in file.unsupported[0].text


@pytest.mark.parametrize(
    ("owner", "name", "when", "last"),
    [
        (refutation, "_search", lambda *_: True, "unproved"),
        (
            attempt.Attempt,
            "escalate",
            lambda _, strategies, *__: "products" in strategies,
            "refuted",
        ),
        (refutation, "_search", lambda *args: args[4], "refuted"),
        (outcomes, "_explain", lambda *_: True, "refuted"),
    ],
    ids=["quick search", "ladder", "last search", "explanation"],
)
def test_the_slice_in_hand_keeps_its_proofs_and_runs(owner, name, when, last, monkeypatch):
    stall(monkeypatch, owner, name, when)
    (file,) = liquid.check(text=MIXED, timeout=LIMIT).files
    first, cubes, middle, wraps, unguarded = [c for c in file.checks if c.kind != "divisor"]
    assert (first.status, middle.status, unguarded.status) == ("proved", "proved", last)
    assert cubes.undecided and wraps.status in ("unproved", "refuted") and not file.complete


@pytest.mark.parametrize("name", ["Escalation", "Overflow"])
def test_the_time_may_run_out_between_two_steps(name, monkeypatch):
    step, real, skipped = getattr(strategy, name), time.monotonic, [0]

    def slow(*args):
        result = step(*args)
        skipped[0] = LIMIT
        return result

    monkeypatch.setattr(time, "monotonic", lambda: real() + skipped[0])
    monkeypatch.setattr(driver_program, "LONGEST_GRACE", LIMIT)
    monkeypatch.setattr(strategy, name, slow)
    (file,) = liquid.check(text=MIXED, timeout=LIMIT).files
    assert file.checks[0].status == "proved" and not file.complete


@pytest.mark.parametrize(("owner", "name"), [(outcomes, "_leaders"), (schedule, "settle_entries")])
def test_no_proof_is_kept_that_holds_for_want_of_a_call(owner, name, monkeypatch):
    text = "let get a i = a.(i)\nlet main () = if 1 > 2 then get [||] 0 else 0\n"
    assert liquid.check(text=text, cache=False).files[0].verdict == "unsafe"
    stall(monkeypatch, owner, name)
    (file,) = liquid.check(text=text, timeout=LIMIT).files
    assert file.verdict == "unknown" and [check.undecided for check in file.checks] == [True]


@pytest.mark.parametrize("jobs", [1, 2])
def test_all_files_share_the_limit(jobs, monkeypatch):
    monkeypatch.setattr(workers, "MIN_SHARED", 0)
    stall(monkeypatch, driver_program, "generate", lambda core, *_: len(core.checks) > 1)
    for name, text in {"a": FIRST, "b": MIXED, "c": MIXED, "d": FIRST}.items():
        Path(f"{name}.ml").write_text(text)
    files = liquid.check(".", timeout=LIMIT, jobs=jobs).files
    assert [file.verdict for file in files] == ["safe", "unknown", "unknown", "unknown"]


def test_without_a_timeout_each_program_has_its_own_limit(monkeypatch):
    stall(monkeypatch, driver_program, "generate", lambda core, *_: len(core.checks) > 1)
    Path("a.ml").write_text(MIXED)
    Path("b.ml").write_text(FIRST)
    slow, quick = liquid.check(".").files
    assert "300 s" in slow.unsupported[0].text and quick.verdict == "safe"


def test_a_generator_that_is_being_freed_is_not_interrupted(monkeypatch):
    ignored = []
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    half_read = conversions("%d %d")
    next(half_read)
    monkeypatch.setattr(clock, "_deadline", 0)
    with pytest.raises(clock.OutOfTime):
        clock._tick()
        del half_read
        readable("")
    assert not ignored


def test_the_rest_is_one_line_and_leaves_no_context(monkeypatch, capsys):
    def contexts():
        return sum(isinstance(each, z3.Context) for each in gc.get_objects())

    def is_late(core, *_):
        return any(check.span.source.position(check.span.start)[0] > 20 for check in core.checks)

    Path("long.ml").write_text("".join(FIRST.replace("first", f"f{i}") for i in range(100)))
    stall(monkeypatch, strategy, "Overflow", lambda part, *_: is_late(part.core))
    gc.collect()
    gc.disable()
    try:
        before = contexts()
        assert cli.run(["check", "-j", "1", "--timeout", str(LIMIT), "long.ml"]) == 1
        assert contexts() == before
    finally:
        gc.enable()
    out = capsys.readouterr().out
    assert out.count("File ") == 1 and "checks not decided, in lines " in out and "-100;" in out
