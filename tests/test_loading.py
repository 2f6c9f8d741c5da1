"""Loading does each piece of work once, within a run and from one run to the next."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import liquid
from liquid.driver.units import Unit
from liquid.ocaml.compiler import Compiler
from liquid.ocaml.exporter import Exporter

pytestmark = pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")

OBJECT = "let o = object method m = 0 end\n"
CHAIN = {
    "a.ml": "let size = 2\n",
    "a.mli": "val size : int\n",
    "b.ml": "let table = Array.make A.size 0\n",
    "c.ml": OBJECT + "let second = B.table.(1)\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).write_text(text)


def verdicts(*paths, **options):
    return {Path(f.path).name: f.verdict for f in liquid.check(*paths or ".", **options).files}


def spy(monkeypatch, owner, name, note):
    """The list gets the file names that `note` finds in the arguments of each call."""
    seen, method = [], getattr(owner, name)

    def noting(*args):
        seen.extend(map(os.path.basename, note(*args)))
        return method(*args)

    monkeypatch.setattr(owner, name, noting)
    return seen


@pytest.fixture
def compiled(monkeypatch):
    def sources(_, arguments, __):
        return [each for each in arguments if each.endswith(".ml")]

    return spy(monkeypatch, Compiler, "type", sources)


def test_only_the_file_with_the_gap_is_parsed_twice(monkeypatch):
    parsed = spy(monkeypatch, Unit, "parse", lambda unit, _: [unit.path])
    write({**CHAIN, "alone.ml": "let one = 1\n"})
    assert set(verdicts().values()) == {"safe"}
    assert Counter(parsed) == {"a.ml": 1, "b.ml": 1, "c.ml": 2, "alone.ml": 1}


def test_a_late_gap_leaves_other_programs_alone(monkeypatch):
    parsed = spy(monkeypatch, Unit, "parse", lambda unit, _: [unit.path])
    late = "let rec walk = function `Next x -> walk x | `Stop -> B.table.(2)\n"
    write({**CHAIN, "c.ml": late, "alone.ml": "let one = 1\n"})
    files = {Path(f.path).name: f for f in liquid.check(".").files}
    assert [name for name, each in files.items() if not each.compiler] == ["alone.ml"]
    assert files["c.ml"].verdict == "unsafe" and parsed.count("alone.ml") == 1


def test_files_that_share_only_an_interface_keep_agreeing_on_its_types():
    """The compiler rejects `kept.ml` and `user.ml`, so those keep the built-in front end."""
    rejected = "let gap = Missing.value\n"
    write(
        {
            "shared.mli": "type t = Only",
            "kept.ml": "let it = Shared.Only\n" + rejected,
            "taken.ml": OBJECT,
            "user.ml": "let _ = Taken.o\nlet same : Shared.t = Kept.it\n" + rejected,
        }
    )
    assert verdicts() == {"kept.ml": "unknown", "taken.ml": "safe", "user.ml": "unknown"}


@pytest.mark.parametrize(
    ("edit", "again", "verdict"),
    [
        ({"c.ml": OBJECT + "let third = B.table.(2)\n"}, ["c.ml"], "unsafe"),
        ({"b.ml": "let table = [||]\nlet _ = A.size\n"}, ["b.ml", "c.ml"], "unsafe"),
        ({"a.mli": "val size : int\ntype t\n"}, ["a.ml", "b.ml", "c.ml"], "error"),
    ],
)
def test_an_edit_compiles_only_what_it_may_change(edit, again, verdict, compiled):
    write(CHAIN)
    assert verdicts()["c.ml"] == "safe"
    write(edit)
    compiled.clear()
    found = verdicts()
    assert set(compiled) <= set(again) and compiled[0] == again[0]
    assert found["c.ml"] == verdict and found == verdicts(cache=False)


def test_an_edit_behind_an_interface_spares_its_users(compiled):
    write(CHAIN)
    for size in 2, 3:  # a `.cmi` may differ with whether its file was compiled alone
        write({"a.ml": f"let size = {size}\n"})
        assert verdicts()["c.ml"] == "safe"
    write({"a.ml": "let size = 1\n"})
    compiled.clear()
    assert (verdicts()["c.ml"], compiled) == ("unsafe", ["a.ml"])


def test_a_library_that_is_installed_again_is_noticed():
    os.mkdir("lib")
    write({"a.ml": OBJECT + "let it : int = Lib.it\n"})
    for type, verdict in ("int", "safe"), ("string", "error"):
        write({"lib/lib.mli": f"val it : {type}\n"})
        subprocess.run(["ocamlc", "-c", "lib/lib.mli"], check=True)
        assert verdicts("a.ml", include=["lib"], front_end="ocaml") == {"a.ml": verdict}


@pytest.mark.skipif(not shutil.which("dune"), reason="dune is not installed")
def test_only_the_trees_that_dune_has_changed_are_exported_again(monkeypatch):
    exported = spy(monkeypatch, Exporter, "lines", lambda _, paths: paths)
    write({**CHAIN, "dune": "(library (name l))", "dune-project": "(lang dune 2.9)"})
    for index, verdict in (1, "safe"), (2, "unsafe"):
        write({"c.ml": f"let second = B.table.({index})\n"})
        subprocess.run(["dune", "build", "--root", ".", "@check"], check=True)
        exported.clear()
        assert verdicts()["c.ml"] == verdict
    assert {name.partition(".")[0] for name in exported} == {"l__C"}
