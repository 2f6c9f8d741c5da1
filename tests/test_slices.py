"""Checking a program in slices, and in several processes, finds what checking it whole does."""

import os
import random
import shutil
import signal
import sys
from concurrent import futures

import pytest
from test_programs import assert_fails

import liquid
from liquid import cli
from liquid.core.analysis import slicing
from liquid.driver import schedule, workers

needs_ocaml = pytest.mark.skipif(not shutil.which("ocaml"), reason="OCaml is not installed")
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers")


@pytest.fixture(autouse=True)
def small_slices(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(slicing, "SMALL_PROGRAM", 0)
    monkeypatch.setattr(slicing, "LARGE_SLICE", 0)
    monkeypatch.setattr(workers, "MIN_SHARED", 0)


@pytest.fixture
def decided(monkeypatch):
    """The names in each slice that this process works on."""
    found, decide = [], schedule.decide
    monkeypatch.setattr(
        schedule, "decide", lambda part, *more: found.append(names_in(part)) or decide(part, *more)
    )
    return found


def names_in(part):
    return " ".join(b.name for each in part.core.definitions for b in each.uses if b)


def checked(text):
    (file,) = liquid.check("a.ml", text=text, cache=False).files
    assert not file.errors
    return file


def statuses(text):
    return [(check.location.line, check.status) for check in checked(text).checks]


def test_what_exchanges_no_values_is_checked_alone(decided):
    text = "let r = ref 0\nlet f () = 1 / !r\nlet g a = a.(0)\nlet h () = [|1|].(0)"
    assert statuses(text) == [(2, "refuted"), (3, "refuted"), (4, "proved")]
    assert decided == ["r f", "g", "h"]


@pytest.mark.parametrize(
    ("first", "second", "status"), [(0, 0, "proved"), (1, 0, "refuted"), (0, 1, "refuted")]
)
def test_a_copy_has_the_gravest_of_its_statuses(decided, first, second, status):
    text = f"let at i = [|1|].(i)\nlet f () = at {first}\nlet g () = at {second}"
    assert statuses(text) == [(1, status)]
    assert decided == ["at f", "at g"]


def test_a_copy_that_one_slice_reaches_gets_no_warning():
    text = "let at i = [|1|].(i)\nlet f x = if x < x + 0 then at 1 else 0\nlet g () = at 0"
    assert checked(text).warnings == ()


CHANNELS = {
    "a ref": "let r = ref 0\nlet f () = [|1|].(!r)\nlet g () = r := 1",
    "an abstract type": """
module M : sig type t val zero : t val get : t -> int val more : unit -> t list end = struct
  type t = int let zero = 0 let get i = [|1|].(i) let more () = [4]
end""",
    "an invariant": """type t = { n : int }
(*@ invariant t(r) : r.n = 0 *)
let f r = [|1|].(r.n)
let g () : t = Obj.magic (1, 2)""",
    "a functor": """module F (X : sig val n : int end) = struct let f () = [|1|].(X.n) end
module A = F (struct let n = 0 end)
module B = F (struct let n = 1 end)""",
    "a hook": """external hook : (unit -> unit) -> unit = "hook"
external fire : unit -> unit = "fire"
let r = ref 0
let () = hook (fun () -> r := 5)
let () = r := 0
let () = fire ()
let x = [|1|].(!r)""",
}


@pytest.mark.parametrize("name", CHANNELS)
def test_no_way_for_a_value_to_travel_is_cut(name, monkeypatch):
    sliced = statuses(CHANNELS[name])
    monkeypatch.setattr(slicing, "SMALL_PROGRAM", 10**9)
    assert sliced == statuses(CHANNELS[name])
    assert {status for _, status in sliced} & {"refuted", "unproved"}


def test_what_the_top_level_learns_of_the_arguments_is_kept():
    text = "let () = if Array.length Sys.argv < 3 then exit 1\nlet f () = Sys.argv.(2)"
    assert statuses(text) == [(2, "proved")]


SURROUNDED = {
    "input that is read before": "let n = read_int ()\nlet () = assert (read_int () <> 3)",
    "a hidden function": "let f r = assert (!r <> 0)\nlet ref = 3",
    "a hidden constant": "let f x = assert (x < max_int)\nlet max_int = 3",
    "a hidden constructor": "type t = A | B\nlet f x = assert (x = A)\ntype u = B\nlet g () = B",
}


@needs_ocaml
@pytest.mark.parametrize("name", SURROUNDED)
def test_a_witness_replays_on_the_whole_file(name, tmp_path):
    (check,) = checked(SURROUNDED[name]).checks
    (tmp_path / "a.ml").write_text(SURROUNDED[name])
    assert_fails(tmp_path / "a.ml", check.witness.setup, check.witness.call, tmp_path)


def test_a_run_that_another_slice_ends_is_no_witness():
    assert statuses("let f a = a.(0)\nlet () = exit 0") == [(1, "unproved")]


@pytest.mark.parametrize(
    ("start", "reason"),
    [
        ("exit 0", "the top level exits first, at `let () = exit 0`"),
        ("raise Exit", "the top level raises Exit first"),
        ("assert (Sys.opaque_identity false)", "the top level fails first"),
        ("for _ = 1 to 9_000_000 do () done", "the run takes too many steps"),
        ('close_in (open_in "a")', "the interpreter does not have `open_in`"),
        ('close_in (open_in "a"); ignore (f [| 1 |])', "the interpreter does not have `open_in`"),
    ],
)
def test_a_check_says_what_the_top_level_does_to_its_runs(start, reason):
    text = f"let f a = a.(0)\nlet g () = f [||]\nlet () = {start}"
    check = checked(text).checks[0]
    assert check.status == "unproved"
    assert "; no failing run is shown, because " in check.message
    assert reason in check.message


def test_no_more_proofs_are_tried_for_a_check_that_its_slice_can_fail():
    assert checked("let f a = for i = 0 to 9 do a.(i) <- 0 done\nlet () = exit 0").tried == (
        "qualifiers",
    )


@pytest.fixture
def output(tmp_path, capsys):
    dice = random.Random(1)
    callers = [f"let f{n} () = at [|1; 2|] {dice.randrange(3)} / {n % 3}\n" for n in range(6)]
    (tmp_path / "a.ml").write_text("".join(["let at a i = a.(i)\n", *callers]))

    def run(jobs):
        return cli.run(["check", "--no-cache", f"-j{jobs}", "a.ml"]), capsys.readouterr()

    return run


@needs_fork
def test_the_output_is_the_same_for_any_number_of_jobs(output, decided):
    assert output(2) == output(3)
    assert decided == []
    assert output(2) == output(1)


@needs_fork
def test_the_work_of_a_killed_worker_is_taken_over(output, monkeypatch):
    expected, parent, decide = output(1), os.getpid(), schedule.decide

    def dying(part, *more):
        if os.getpid() != parent and "f2" in names_in(part):
            os.kill(os.getpid(), signal.SIGKILL)
        return decide(part, *more)

    monkeypatch.setattr(schedule, "decide", dying)
    assert output(2) == expected


@needs_fork
def test_a_machine_that_starts_no_workers_needs_none(output, monkeypatch):
    def refuse(*_):
        raise OSError("there is no /dev/shm")

    monkeypatch.setattr(futures, "ProcessPoolExecutor", refuse)
    assert output(2) == output(1)
