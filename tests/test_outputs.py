"""Every file that a command writes is written in the same careful way."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from liquid import cli

ROOT = Path(__file__).parent.parent
FIRST = "let first a = if Array.length a > 0 then a.(0) else 0\n"
LONGER = f"{FIRST}let get a i = a.(i)\nlet half x = x / 2\n"
COMMANDS = {
    "optimize": ("optimize", "-o"),
    "certificate": ("check", "--certificate"),
    "baseline": ("check", "--write-baseline"),
}

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX's")


@pytest.fixture(params=COMMANDS)
def command(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("a.ml").write_text(FIRST)
    return COMMANDS[request.param]


@pytest.fixture
def write(command):
    return lambda out, *flags, source="a.ml": cli.run([*command, out, *flags, source])


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_an_earlier_output_or_an_empty_file_is_replaced(write):
    Path("out").touch()
    assert write("out") == 0
    earlier = Path("out").read_text()
    Path("a.ml").write_text(LONGER)
    assert write("out") < 2
    assert "" != earlier != Path("out").read_text()
    assert sorted(os.listdir()) == ["a.ml", "out"]


def test_any_other_file_is_replaced_only_by_force(write, capsys):
    Path("out").write_text("my notes\n")
    assert write("out") == 2
    printed = capsys.readouterr()
    assert "--force" in printed.err and printed.out == ""
    assert Path("out").read_text() == "my notes\n"
    assert write("out", "--force") == 0
    assert "liquid" in Path("out").read_text()


def test_an_output_of_another_kind_is_kept(command, write):
    for other in set(COMMANDS.values()) - {command}:
        assert cli.run([*other, "out", "--force", "a.ml"]) == 0
        before = everything()
        assert write("out") == 2 and everything() == before


@pytest.mark.parametrize(
    "out", ["a.ml", "hard", "soft", "a.mlq", "hints", "settings", "lib/m.mli", "new.mli"]
)
def test_not_even_force_replaces_an_input_or_makes_one(out, write):
    os.link("a.ml", "hard")
    os.symlink("a.ml", "soft")
    os.mkdir("lib")
    for name, text in ("hints", "0 <= v\n"), ("settings", ""), ("lib/m.mli", "val x : int\n"):
        Path(name).write_text(text)
    before = everything()
    assert write(out, "--force", "-q", "hints", "--config", "settings", "-I", "lib") == 2
    assert everything() == before


@pytest.mark.parametrize(
    ("source", "flags"), [("typo.ml", []), ("broken.ml", []), ("a.ml", ["--timeout", "0"])]
)
def test_a_failed_run_leaves_the_earlier_output(source, flags, write):
    assert write("out") == 0
    Path("broken.ml").write_text("let")
    Path("a.ml").write_text(LONGER)
    before = everything()
    assert write("out", "--force", *flags, source=source) != 0
    assert everything() == before


def test_a_full_disk_leaves_the_earlier_output(write, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    assert write("out") == 0
    Path("a.ml").write_text(LONGER)
    before = everything()
    monkeypatch.setattr(os, "fsync", full)
    assert write("out") == 2 and everything() == before
    assert "No space left" in capsys.readouterr().err


def test_a_link_and_the_permissions_stay(write):
    os.mkdir("there")
    os.symlink("there/real", "out")
    assert write("out") == 0
    assert os.stat("out").st_mode == os.stat("a.ml").st_mode
    os.chmod("out", 0o662)
    assert write("out") == 0
    assert os.path.islink("out") and stat.S_IMODE(os.stat("there/real").st_mode) == 0o662


@pytest.mark.parametrize("out", ["missing/out", "a.ml/out", ".", "new/", "", "loop"])
def test_a_path_that_will_not_do_is_refused_before_the_work(out, write, capsys):
    os.symlink("loop", "loop")
    assert write(out, "--force") == 2
    printed = capsys.readouterr()
    assert printed.out == "" and f'File "{out}"' in printed.err
    assert sorted(os.listdir()) == ["a.ml", "loop"]


def test_a_pipe_is_written_to_and_stays_one(write):
    assert write("plain") == 0
    os.mkfifo("out")
    with open(os.open("out", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert write("out") == 0
        assert reader.read() == Path("plain").read_bytes()
    assert Path("out").is_fifo()


def test_standard_output_is_appended_to_even_if_it_is_a_file(command, write):
    assert write("plain") == 0
    Path("log").write_text("so far\n")
    with open("log", "ab") as log:
        run = [sys.executable, "-m", "liquid", *command, "/dev/stdout", "a.ml"]
        assert subprocess.run(run, stdout=log, timeout=120).returncode == 0
    logged, plain = Path("log").read_text(), Path("plain").read_text()
    assert logged.startswith("so far\n") and plain in logged
    assert command[0] != "optimize" or logged == f"so far\n{plain}"


@pytest.mark.parametrize("command", ["optimize"], indirect=True)
def test_an_optimized_file_that_was_edited_is_kept(write):
    assert write("b.ml") == 0
    assert write("c.ml", source="b.ml") == 0
    assert Path("c.ml").read_text() == Path("b.ml").read_text()
    Path("b.ml").write_text("let mine = 1\n" + Path("b.ml").read_text())
    assert write("b.ml") == 2 and "mine" in Path("b.ml").read_text()
