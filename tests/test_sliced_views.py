"""Types, hovers and `optimize` on programs that are cut into slices, however small they are."""

from pathlib import Path

import pytest

import liquid
from liquid import cli
from liquid.core.analysis import slicing
from liquid.describe import descriptions
from liquid.driver import workers
from liquid.tools.optimize import findings

SHARED = """
let get a i = a.(i)
let second () = get [|1; 2|] 1
let sixth () = get [|1; 2; 3; 4; 5; 6|] 5
"""
APART = """
let first a = if Array.length a > 0 then a.(0) else 0
let twice x = let y = x land 7 in y + y
"""
FUNCTOR = """
module F (X : sig val n : int end) = struct let get () = let i = X.n in [|1; 2|].(i) end
module A = F (struct let n = 0 end)
module B = F (struct let n = 1 end)
"""
WEAK = "let a = ref []\nlet b = ref []\n"


@pytest.fixture
def cut(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIQUID_CACHE_DIR", str(tmp_path / "cache"))

    def begin():
        monkeypatch.setattr(slicing, "SMALL_PROGRAM", 0)
        monkeypatch.setattr(slicing, "LARGE_SLICE", 0)
        monkeypatch.setattr(workers, "MIN_SHARED", 0)

    return begin


def views(text, **options):
    (file,) = liquid.check(text=text, types=True, hovers=True, **{"cache": False, **options}).files
    assert file.types and file.hovers
    return file.types, file.hovers


def optimized(text, *flags):
    Path("given.ml").write_text(text)
    assert cli.run(["optimize", "given.ml", "-o", "out.ml", *flags]) == 0
    result, _ = Path("out.ml").read_text().rsplit("(* Written by liquid optimize;", 1)
    return result if text.endswith("\n") else result.removesuffix("\n")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("text", [SHARED, APART, FUNCTOR, WEAK, SHARED + APART])
def test_slices_show_what_the_whole_does(cut, text, jobs):
    whole = views(text)
    cut()
    assert views(text, jobs=jobs) == whole


def test_the_views_of_a_slice_are_remembered_when_it_moves(cut, monkeypatch):
    cut()
    moved = views("\n\n" + APART)
    views(APART, cache=True)
    monkeypatch.setattr(descriptions, "describe", None)
    assert views("\n\n" + APART, cache=True) == moved


def test_a_slice_that_gains_a_neighbour_forgets_its_types(cut):
    cut()
    views(SHARED.rpartition("let sixth")[0] + APART, cache=True)
    assert views(SHARED + APART, cache=True) == views(SHARED + APART)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_check_goes_only_if_every_slice_proves_it(cut, jobs):
    cut()
    flags = ["--jobs", jobs, "--entry", "second", "--entry", "sixth"]
    assert "unsafe_get" in optimized(SHARED, *flags)
    for slip in SHARED.replace("|] 5", "|] 6"), SHARED.replace("|] 1", "|] 2"):
        assert optimized(slip, *flags) == slip


def test_a_value_forged_in_one_slice_keeps_the_checks_of_all(cut):
    cut()
    text = APART + "let forge (a : string array) i = Array.unsafe_get a i\n"
    assert optimized(text) == text


def test_a_false_val_in_another_slice_is_dropped_alone(cut):
    cut()
    text = "(*@ val zero : int -> {v:int | v = 0} *)\nlet zero x = x\nlet zero x = [|1|].(zero x)\n"
    result = optimized(text + APART, "--jobs", "2")
    assert result.startswith(text) and "unsafe_get" in result


def test_an_unchanged_slice_is_verified_once_for_each_text(cut, monkeypatch):
    cut()
    verify, seen = findings._verify, []

    def noting(part, *more):
        seen.extend(each.name for each in part.core.functions)
        return verify(part, *more)

    monkeypatch.setattr(findings, "_verify", noting)
    optimized(APART + "let risky s i = String.unsafe_get s i\n", "--jobs", "1")
    assert seen.count("first") == 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_optimize_writes_nothing_once_the_time_is_out(cut, capsys, jobs):
    cut()
    Path("given.ml").write_text(SHARED + APART)
    assert cli.run(["optimize", "given.ml", "-o", "out.ml", "--timeout", "0", "-j", jobs]) == 2
    assert "time limit of 0 s" in capsys.readouterr().err
    assert not Path("out.ml").exists()
