"""A fault of liquid itself costs one file, and those that need it."""

import json
import shutil
from pathlib import Path

import pytest

from liquid import cli
from liquid.driver import program as driver_program
from liquid.driver import schedule, slices, units, workers
from liquid.ml import program

FILES = {
    "alone.ml": "let last a = a.(Array.length a - 1)",
    "base.ml": "let share n = 100 / n\nlet one = share 1\nlet half n = n / 2",
    "faulty.ml": "let doomed = Base.share 5",
    "other.ml": "let two = Base.half 4",
    "user.ml": "let again = Faulty.doomed + 1",
}
# For each pass: where it is called from, its name there, and whether it is at work on the file.
PASSES = {
    "parse": (units, "parse_program", lambda source, *_: "faulty" in source.path),
    "infer": (program.Project, "add_file", lambda _, file, *more: "doomed =" in text_of(file)),
    "normalize": (driver_program, "normalize", lambda whole, *_: "doomed" in repr(whole.items)),
    "slice": (slices, "Slicer", lambda core, *_: is_doomed(core)),
    "generate": (driver_program, "generate", lambda core, *_: is_doomed(core)),
    "decide": (schedule, "decide", lambda part, *_: is_doomed(part.core)),
}


def text_of(file):
    return file.items[0].span.source.text


def is_doomed(core):
    return any(b and b.name == "doomed" for each in core.definitions for b in each.uses)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, loud_faults):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LIQUID_DEBUG")
    monkeypatch.setattr(workers, "MIN_SHARED", 0)
    for name, text in FILES.items():
        Path(name).write_text(text)


def plant(name, monkeypatch):
    owner, attribute, applies = PASSES[name]
    sound = getattr(owner, attribute)

    def faulty(*args, **more):
        if applies(*args):
            raise KeyError("planted")
        return sound(*args, **more)

    monkeypatch.setattr(owner, attribute, faulty)


def check(capsys, *flags):
    status = cli.run(["check", "--format", "json", *flags, *FILES])
    return status, {each["path"]: each for each in json.loads(capsys.readouterr().out)["files"]}


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("name", PASSES)
def test_the_other_files_are_still_checked(name, jobs, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        plant(name, patch)
        status, files = check(capsys, "-j", jobs)
    assert status == 3
    (error,) = files["faulty.ml"]["errors"]
    assert error["internal"] and "KeyError('planted')" in error["message"]
    assert files["faulty.ml"]["verdict"] == "error" and files["user.ml"]["verdict"] != "safe"
    assert (files["alone.ml"]["verdict"], files["other.ml"]["verdict"]) == ("unsafe", "safe")
    assert files["base.ml"]["verdict"] == "unknown"  # `share` may now be called with anything

    status, files = check(capsys, "-j", jobs)  # so nothing of that was kept
    assert status == 1
    assert [path for path, each in files.items() if each["verdict"] != "safe"] == ["alone.ml"]


@pytest.mark.parametrize(
    "command",
    [
        *[f"check --format {each} ." for each in ("text", "sarif", "github", "html")],
        "check --trace .",
        "check --certificate out .",
        "check --write-baseline out .",
        "overhead .",
    ],
)
def test_every_view_has_the_fault_and_the_rest(command, monkeypatch, capsys):
    plant("parse", monkeypatch)
    assert cli.run(command.split()) == 3
    printed = capsys.readouterr()
    assert "planted" in printed.out + printed.err and "alone.ml" in printed.out
    assert not Path("out").exists()


@pytest.mark.skipif(not shutil.which("ocamlc"), reason="OCaml is not installed")
def test_the_compiler_does_not_hide_a_fault_but_can_avoid_it(monkeypatch, capsys):
    Path("other.ml").write_text("let rec two = function `Next x -> two x | `Stop -> Base.half 4")
    plant("parse", monkeypatch)
    status, files = check(capsys)
    assert status == 3 and "--front-end ocaml" in files["faulty.ml"]["errors"][0]["message"]
    assert (files["other.ml"]["front_end"], files["other.ml"]["verdict"]) == ("ocaml", "safe")
    status, files = check(capsys, "--front-end", "ocaml")
    assert (status, files["faulty.ml"]["verdict"]) == (1, "safe")


def test_the_traceback_can_be_had(monkeypatch):
    monkeypatch.setenv("LIQUID_DEBUG", "1")
    plant("generate", monkeypatch)
    with pytest.raises(KeyError, match="planted"):
        cli.run(["check", "."])
