"""OCaml's own library, as it is installed, is checked as it stands."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

import liquid
from liquid.driver import inputs
from liquid.driver.front_ends import load
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.options import Options

MODULES = "array list bytes string buffer char queue stack option result seq map set"

pytestmark = pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")


@cache
def source(module):
    where = subprocess.run(["ocamlc", "-where"], capture_output=True, text=True, check=True)
    path = Path(where.stdout.strip()) / f"{module}.ml"
    if not path.exists():
        pytest.skip("the sources of OCaml's library are not installed")
    return str(path)


def unchecked_statuses(module):
    """But for the `external`s that the module exports, which a client may call with anything."""
    lines = Path(source(module)).read_text().splitlines()
    return [
        each.status
        for each in liquid.check(source(module)).files[0].checks
        if each.unchecked and not lines[each.location.line - 1].startswith("external")
    ]


@pytest.mark.parametrize("module", MODULES.split())
def test_all_of_a_module_is_supported(module):
    """Errors are raised by the time that the constraints are made, so they are left unsolved."""
    (unit,) = Program([Unit.alone(inputs.load(source(module), Options()))], Options()).units
    assert [each.message for each in unit.typed.unsupported] == []


def test_all_of_the_library_is_read_through_the_compiler():
    options = Options(front_end="ocaml")
    # OCaml 4 installs a `bigarray.ml` that is not the source of the `bigarray.mli` beside it.
    paths = [each for each in Path(source("array")).parent.glob("*.ml") if each.stem != "bigarray"]
    units = load([str(each) for each in paths], options).units
    assert len(units) > 50
    assert [each.path for each in units if each.error or each.typed.unsupported] == []


def test_most_unchecked_operations_are_proved():
    array = unchecked_statuses("array")
    together = array + unchecked_statuses("bytes") + unchecked_statuses("string")
    assert array.count("proved") >= 0.9 * len(array) > 0
    assert together.count("proved") >= 0.75 * len(together)


def test_the_installed_interfaces_do_not_replace_the_signatures():
    """What comes from an `-I` folder is trusted not to fail, which the library must never be."""
    home = Path(source("array")).parent
    folders = [str(each) for each in (home, home / "unix", home / "threads") if each.exists()]
    text = """let get a = Array.get a 0
    let read fd = Unix.read fd Bytes.empty 0 1
    let wait () = Semaphore.Counting.make (-1)
    let stop t = Thread.kill t"""
    (file,) = liquid.check("m.ml", text=text, include=folders, cache=False).files
    assert [each.kind for each in file.checks] == ["index", "range", "argument", "argument"]
    assert not file.assumptions
