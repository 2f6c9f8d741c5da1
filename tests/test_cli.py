"""`liquid check` as a user or a script sees it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import liquid
from liquid import cli

ROOT = Path(__file__).parent.parent
SAFE = "let first a = if Array.length a > 0 then a.(0) else 0\n"
UNSAFE = "let next a i =\n  if 0 <= i && i < Array.length a then a.(i + 1) else 0\n"
# Safe, since no cube is 2 modulo 7, but beyond linear arithmetic.
UNPROVABLE = "let cubes n =\n  if 0 <= n && n < 100_000 then assert (n * n * n mod 7 <> 2)\n"
BROKEN = "let x = 1 +\nlet\n"
ESCAPE = "\x1b["


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("LIQUID_DEBUG", raising=False)
    for name, text in ("safe", SAFE), ("next", UNSAFE), ("cubes", UNPROVABLE), ("broken", BROKEN):
        Path(f"{name}.ml").write_text(text)


@pytest.fixture
def text(capsys):
    def run(*args):
        return cli.run(["check", *args]), capsys.readouterr().out

    return run


@pytest.fixture
def files(text):
    return lambda *args: json.loads(text("--format", "json", *args)[1])["files"]


def process(*args, stdout=subprocess.PIPE):
    command = [sys.executable, "-m", "liquid", *args]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120)


def on_a_terminal(*args):
    reader, writer = pytest.importorskip("pty").openpty()
    try:
        process(*args, stdout=writer)
        return os.read(reader, 1 << 16).decode()
    finally:
        os.close(writer)
        os.close(reader)


def test_a_finding_has_a_place_an_excerpt_and_a_reason(text):
    lines = text("next.ml")[1].splitlines()
    assert lines[:3] == [
        'File "next.ml", line 2, characters 39-48:',
        "2 |   if 0 <= i && i < Array.length a then a.(i + 1) else 0",
        "                                           ^^^^^^^^^",
    ]
    assert "index" in lines[3]
    assert "need `i + 1 < len a`, know only `i < len a`" in lines[3]
    assert any(line.endswith("next [|0|] 0") for line in lines)
    assert "next.ml: unsafe (1 check, 1 refuted)" in lines


def test_an_unproved_check_says_what_was_tried_and_shows_no_run(text, files):
    status, shown = text("cubes.ml")
    assert status == 1 and shown.startswith('File "cubes.ml", line 2, characters 32-61:')
    assert "cubes.ml: unknown (2 checks, 1 unproved)\n  tried: qualifiers, " in shown
    (file,) = files("cubes.ml")
    (check,) = [each for each in file["checks"] if each["status"] != "proved"]
    assert (file["verdict"], check["kind"], check["status"]) == ("unknown", "assert", "unproved")
    assert "may" in check["message"] and check["message"] in shown and "witness" not in check


def test_the_summary_names_entries_and_helpers(text):
    Path("two.ml").write_text("let share d = 10 / d\nlet main () = share 2\n")
    summary, entries, helpers = text("two.ml")[1].splitlines()
    assert summary.startswith("two.ml: safe")
    assert "entries: main" in entries
    assert "callers" in helpers and helpers.endswith("share")


def test_trust_in_arithmetic_is_stated_unless_integers_are_ideal(text, files):
    Path("grow.ml").write_text("let grow a = assert (1024 * Array.length a >= 0)\n")
    assert "grow.ml: safe, assuming no run is huge" in text("grow.ml")[1]
    assert "assuming" not in text("--ideal", "grow.ml")[1]
    (default,), (ideal,) = files("grow.ml"), files("--ideal", "grow.ml")
    assert (default["checks"][0]["status"], len(default["assumptions"])) == ("assumed", 1)
    assert (ideal["checks"][0]["status"], ideal["assumptions"]) == ("proved", [])


def test_an_unknown_external_is_an_assumption(files):
    Path("stub.ml").write_text('external poke : int -> int = "stub_poke"\nlet main n = poke n\n')
    assert any("poke" in each for each in files("stub.ml")[0]["assumptions"])


def test_types_are_printed_as_declarations(text):
    assert "val first : a:int array -> int\n" in text("--types", "safe.ml")[1]
    assert "val first" not in text("safe.ml")[1]


def test_a_terminal_gets_colour():
    assert ESCAPE in on_a_terminal("check", "next.ml")


def test_no_color_turns_it_off(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    shown = on_a_terminal("check", "next.ml")
    assert "next.ml: unsafe" in shown and ESCAPE not in shown


def test_colour_changes_nothing_else(text):
    coloured = text("--color", "always", "next.ml")[1]
    assert ESCAPE in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == text("next.ml")[1]


def test_control_characters_in_a_file_do_not_reach_the_terminal(text):
    Path("bell.ml").write_text("let first a = a.(0) (* \x1b[2J\x07 *)\n")
    shown = text("bell.ml")[1]
    assert "a.(0)" in shown and not {"\x1b", "\x07"} & set(shown)


@pytest.mark.parametrize(
    ("name", "verdict", "status"),
    [("safe", "safe", 0), ("next", "unsafe", 1), ("cubes", "unknown", 1), ("broken", "error", 2)],
)
def test_a_pipe_gets_plain_text_and_the_exit_status(name, verdict, status):
    done = process("check", f"{name}.ml")
    assert (done.returncode, done.stderr) == (status, "")
    assert f"{name}.ml: {verdict}" in done.stdout and ESCAPE not in done.stdout


def test_a_fault_of_the_checker_exits_with_3():
    script = "from liquid import cli; cli.run = lambda argv: 1 // 0; cli.main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 3
    assert "ZeroDivisionError" in done.stderr and "Traceback" not in done.stderr


def test_a_closed_pipe_ends_the_run_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = process("check", "safe.ml", stdout=writer)
    os.close(writer)
    assert done.returncode != 0 and done.stderr == ""


def test_the_output_does_not_depend_on_hashing(monkeypatch):
    outputs = set()
    for seed in "1", "2":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        program = ROOT / "tests" / "programs" / "benchmarks" / "bsearch_bug.ml"
        outputs.add(process("check", "--types", str(program)).stdout)
    (output,) = outputs
    assert "bsearch_bug.ml: unsafe" in output


def test_version():
    done = process("--version")
    assert (done.returncode, done.stdout) == (0, f"liquid {liquid.__version__}\n")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "check horn overhead --version"),
        (
            "check",
            "--qualifiers --no-default-qualifiers --no-side-qualifiers --no-discover --entry "
            "--library --ideal --strict --types --format --certificate --stats",
        ),
        ("horn", "FILE --entry"),
        ("overhead", "PATH table json csv"),
    ],
)
def test_help(command, words, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.run([*command.split(), "--help"])
    shown = capsys.readouterr().out
    assert [word for word in words.split() if word not in shown] == []


@pytest.mark.parametrize(
    "line", ["", "explain", "prove safe.ml", "check --fast safe.ml", "check --format xml safe.ml"]
)
def test_wrong_usage_exits_with_2(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.run(line.split())
    out, err = capsys.readouterr()
    assert out == "" and err.startswith("usage: liquid")


def test_an_unknown_entry_is_an_error(text):
    status, shown = text("--entry", "frist", "safe.ml")
    assert status == 2 and "`frist`" in shown


def test_json_has_the_promised_keys(files):
    (file,) = files("--types", "next.ml")
    expected = {
        "path": "next.ml",
        "verdict": "unsafe",
        "entries": ["next"],
        "assumptions": [],
        "errors": [],
    }
    assert expected.items() <= file.items()
    (type,) = file["types"]
    assert (type["name"], type["ml"]) == ("next", "int array -> int -> int")
    assert type["refined"] == "a:int array -> i:int -> int"
    (check,) = file["checks"]
    assert {"kind": "index", "status": "refuted", "unchecked": False}.items() <= check.items()
    assert [check[key] for key in ("line", "column", "end_line", "end_column")] == [2, 39, 2, 48]
    assert "i + 1 < len a" in check["message"]
    assert {"setup": "", "call": "next [|0|] 0"}.items() <= check["witness"].items()


def test_json_lists_proved_checks_and_tells_unchecked_ones(files):
    Path("both.ml").write_text("let a = [| 1 |]\nlet x = a.(0)\nlet y = Array.unsafe_get a 0\n")
    checks = files("--ideal", "both.ml")[0]["checks"]
    found = [(check["line"], check["status"], check["unchecked"]) for check in checks]
    assert found == [(2, "proved", False), (3, "proved", True)]


def test_columns_count_bytes_and_the_marker_counts_characters(files, text):
    Path("accent.ml").write_text('let f a = ("é→", a.(0))\n', encoding="utf-8")
    (check,) = files("accent.ml")[0]["checks"]
    assert (check["column"], check["end_column"]) == (20, 25)
    _, source, marker = text("accent.ml")[1].splitlines()[:3]
    assert marker.index("^") == source.index("a.(0)")


def test_a_check_may_span_lines(files):
    Path("long.ml").write_text("let f n =\n  assert (n\n    > 0)\n")
    (check,) = files("long.ml")[0]["checks"]
    assert [check[key] for key in ("line", "column", "end_line", "end_column")] == [2, 2, 3, 8]


@pytest.mark.parametrize(
    ("suffix", "content", "column"),
    [
        (".mlq", "\nval first : {a:int array | 0 < len b} -> int\n", 35),
        (".mli", "\nval first : )\n", 12),
    ],
)
def test_an_error_in_a_side_file_is_located_there(suffix, content, column, files):
    Path(f"safe{suffix}").write_text(content)
    (error,) = files("safe.ml")[0]["errors"]
    assert (error["path"], error["line"], error["column"]) == (f"safe{suffix}", 2, column)


def test_statistics_come_only_on_request(text, files):
    shown = text("--stats", "next.ml")[1]
    assert all(word in shown for word in ("parse", "solve", "κs", "clauses", "queries"))
    assert "queries" not in text("next.ml")[1]
    stats = files("--stats", "next.ml")[0]["stats"]
    assert {"parse", "infer", "generate", "solve"} <= stats["seconds"].keys()
    assert min(stats["unknowns"], stats["clauses"], stats["queries"]) > 0
    assert "stats" not in files("next.ml")[0]


def test_a_folder_stands_for_its_programs(files):
    for name in "b.ml", "a.ml", "deep/c.ml", "notes.txt", "_build/a.ml", "_opam/a.ml", ".git/a.ml":
        path = Path("src", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(SAFE)
    found = [Path(file["path"]).as_posix() for file in files("src", os.path.join("src", "a.ml"))]
    assert found == ["src/a.ml", "src/b.ml", "src/deep/c.ml"]


@pytest.mark.parametrize("name", ["missing.ml", "nothing", "binary.ml", "loop.ml", "broken.ml"])
def test_one_bad_input_does_not_stop_the_others(name, text, files):
    Path("nothing").mkdir()
    Path("binary.ml").write_bytes(bytes(range(256)))
    Path("loop.ml").symlink_to("loop.ml")
    found = files("next.ml", name, "safe.ml")
    assert [file["verdict"] for file in found] == ["unsafe", "error", "safe"]
    assert {"line", "column", "message"} <= found[1]["errors"][0].keys()
    status, shown = text(name, "safe.ml")
    assert status == 2 and f'File "{name}"' in shown and "safe.ml: safe" in shown


def test_a_file_that_may_not_be_read(text):
    Path("safe.ml").chmod(0)
    if os.access("safe.ml", os.R_OK):
        pytest.skip("this user can read any file")
    status, shown = text("safe.ml")
    assert status == 2 and "Permission denied" in shown


@pytest.mark.parametrize("content", ["", "\n\n", "(* only a comment *)"])
def test_an_empty_program_is_safe(content, files):
    Path("empty.ml").write_text(content)
    (file,) = files("empty.ml")
    assert (file["verdict"], file["checks"], file["entries"]) == ("safe", [], [])


@pytest.mark.parametrize(
    "content",
    [
        UNSAFE.replace("\n", "\r\n").encode(),
        UNSAFE.encode("utf-8-sig"),
        UNSAFE.replace(" ", "\t").encode(),
        UNSAFE.replace("\n", " (* café *)\n", 1).encode("latin-1"),
        UNSAFE.rstrip().encode(),
    ],
    ids=["CRLF", "BOM", "tabs", "Latin-1", "no last newline"],
)
def test_the_encoding_does_not_change_the_result(content, files):
    expected = files("next.ml")
    Path("next.ml").write_bytes(content)
    assert files("next.ml") == expected


def test_the_speed_benchmark_runs(tmp_path):
    (library := tmp_path / "library").mkdir()
    (library / "a.ml").write_text("let f a = if Array.length a > 0 then a.(0) else 0\n")
    parts = ["--only=libraries,no_check", f"--library={library}"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.speed", *parts],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert "1 of 1 checks decided" in done.stdout
