"""Which files a path stands for, and what is said of those that cannot be used."""

import csv
import errno
import os
import sys
from pathlib import Path

import pytest

import liquid
from liquid import cli

SAFE = "let first a = if Array.length a > 0 then a.(0) else 0\n"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links and pipes are POSIX's")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, text=SAFE):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def verdicts(*paths):
    return [(file.path, file.verdict) for file in liquid.check(*paths).files]


def test_links_to_folders_are_followed_once():
    make("src/z/a.ml", "shared/b.ml", "outside.ml")
    for link, target in {"src/alias": "z", "src/lib": "../shared", "src/z/up": "../.."}.items():
        os.symlink(target, link)
    os.symlink("../src", "shared/back")
    os.symlink("self", "src/self")
    assert verdicts("src") == [("src/z/a.ml", "safe"), ("src/lib/b.ml", "safe")]


def test_a_folder_that_cannot_be_read_is_an_error(monkeypatch):
    def refusing(function):
        def guarded(path, *args, **more):
            if path == "src/locked":
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            return function(path, *args, **more)

        return guarded

    make("src/a.ml", "src/locked/b.ml")
    monkeypatch.setattr(os, "scandir", refusing(os.scandir))  # since root may read any folder
    monkeypatch.setattr("builtins.open", refusing(open))
    good, locked = liquid.check("src").files
    assert (good.verdict, locked.path) == ("safe", "src/locked")
    assert locked.errors[0].text == "cannot read this folder: Permission denied"


def test_what_editors_leave_behind_is_no_program():
    make("a.ml")
    make("._a.ml", "a.ml~", "#a.ml#", text="\0")
    os.symlink("someone@somewhere.1234", ".#a.ml")
    os.mkfifo("pipe.ml")
    os.symlink("nowhere", "gone.ml")
    assert verdicts(".") == [("./a.ml", "safe"), ("./gone.ml", "error")]
    assert verdicts("._a.ml") == [("._a.ml", "error")]


def test_a_file_has_one_verdict_however_it_is_spelt():
    make("src/a.ml")
    os.symlink("src", "alias")
    spellings = "src/a.ml", ".", "src/", "src/../src//a.ml", "alias/a.ml", Path("src").absolute()
    assert verdicts(*spellings) == [("src/a.ml", "safe")]


def test_no_cell_of_the_csv_is_a_formula(capsys):
    names = ["=1+1.ml", "+a.ml", "-a.ml", "@a.ml", " =a.ml", "a;=b.ml", "a-b.ml"]
    make(*names)
    cli.run(["overhead", "--format", "csv", "--", *names])
    cells = [row["program"] for row in csv.DictReader(capsys.readouterr().out.splitlines())]
    assert cells == [*[f"'{name}" for name in names[:5]], "a;'=b.ml", "a-b.ml", "total"]


def test_an_annotation_that_has_no_effect_gets_a_warning():
    make("a.mli", text="(* plain *)\nval f : int -> int\n(*@ val f : int -> int *)\n")
    make("a.mlq", text="(* (*@ quoted *) *)\n(*@ val g : int *)\ntype t = int (* x *) (*@ y *)")
    make(
        "a.ml",
        text="""(*@ assume val f : int *)
(*@ val f : int -> int *) (* (*@ quoted *) *)
let f x = ignore "(*@ text *)"; x (*@*)
(*@requires x > 0 *)""",
    )
    (file,) = liquid.check("a.ml").files
    assert file.verdict == "safe"
    assert all("annotation is ignored" in each.text for each in file.warnings)
    places = [f"{each.location.path}:{each.location.line}" for each in file.warnings]
    assert places == ["a.ml:1", "a.ml:3", "a.ml:4", "a.mli:3", "a.mlq:2", "a.mlq:3"]
