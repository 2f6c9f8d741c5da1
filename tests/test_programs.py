"""Each program under tests/programs and benchmarks gives exactly the findings marked in it.

A mark is a comment at the end of the line where the finding starts:

    (* refuted: index *)       (* handled: divisor *)      (* unproved: index "need `0 <= i`" *)
    (* error: "text" *)        (* warning: "text" *)       (* unsupported: "text" *)

A quoted text must occur in the message. Other comments say how to run the file and what to expect:

    (* flags: --ideal --entry main *)
    (* type: max : x:'a -> y:'a -> {v:'a | x <= v && y <= v} *)
    (* entries: main, reset *)
    (* fails: main [||] 0 *)     in a twin, NAME_bug.ml: a call that fails under `ocaml`
    (* since: 5.2 *)             an older `ocaml` cannot run it

The same check serves to replay each witness, to read each message, and to paste back the types of
a safe program. Programs with `--front-end ocaml` are skipped where no OCaml can compile them.
"""

import json
import re
import shlex
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from library_ocaml import ocaml_version
from wording import assert_well_worded

from liquid import cli
from liquid.base.source import Source
from liquid.syntax.tokens import value_name
from liquid.witness import linking

ROOT = Path(__file__).parent.parent
PROGRAMS = sorted(
    [*(ROOT / "tests" / "programs").rglob("*.ml"), *(ROOT / "benchmarks").glob("*.ml")]
)
MARK = re.compile(
    r'\(\* (refuted|unproved|handled|error|warning|unsupported):(?: (\w+))?(?: "(.*?)")? \*\)'
)
SOLVER_FLAGS = "--no-discover", "--no-default-qualifiers"
FAILURE = re.compile(
    r"Assert_failure|Division_by_zero|Match_failure|Invalid_argument|Failure \"(hd|tl|nth)"
)


def name_of(path):
    return str(path.relative_to(ROOT))


def directives(path, name):
    return re.findall(rf"\(\* {name}: (.*?) \*\)$", path.read_text(encoding="utf-8"), re.MULTILINE)


def marks(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    return [(number, *mark) for number, line in enumerate(lines, 1) for mark in MARK.findall(line)]


def flags_of(path):
    return [flag for line in directives(path, "flags") for flag in shlex.split(line)]


def can_check(path):
    return "ocaml" not in flags_of(path) or can_run(path)


def run(path, capsys, *extra):
    if not can_check(path):
        pytest.skip("OCaml is not installed, or is too old for this program")
    flags = flags_of(path)
    status = cli.run(
        ["check", "--format", "json", "--front-end", "builtin", *flags, *extra, str(path)]
    )
    (report,) = json.loads(capsys.readouterr().out)["files"]
    return status, report


def can_run(path):
    needed = [tuple(map(int, each.split("."))) for each in directives(path, "since")]
    return shutil.which("ocaml") and all(each <= ocaml_version() for each in needed)


def assert_fails(path, setup, call, folder):
    source = re.sub(r"\.unsafe_(?=get|set|blit|fill|chr)", ".", path.read_text(encoding="utf-8"))
    script = f"{setup}\n;;\n{source}\n;;\nlet _ = ({call})\n"
    (folder / "replay.ml").write_text(script, encoding="utf-8")
    done = subprocess.run(
        ["ocaml", "-w", "-a", "replay.ml"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert FAILURE.search(" ".join(done.stderr.partition("Exception:")[2].split())), done.stderr


def findings(report):
    for check in report["checks"]:
        if check["status"] in ("refuted", "unproved", "handled"):
            yield check["line"], check["status"], check["kind"], check["message"]
    for key, name in ("errors", "error"), ("warnings", "warning"), ("unsupported", "unsupported"):
        yield from ((each["line"], name, "", each["message"]) for each in report[key])


def is_safe(path):
    return not any(
        mark[1] in ("refuted", "unproved", "error", "unsupported") for mark in marks(path)
    )


def is_about_types(path):
    """Its printed types are all that its proof needs. No type can relate two mutable fields."""
    return path.parent.name == "types" and path.stem not in ("cells", "own_val")


SAFE_PROGRAMS = [path for path in PROGRAMS if is_safe(path)]


def assert_types_can_be_pasted_back(path, report, capsys, folder):
    for file in path.parent.glob(f"{path.stem}.*"):
        shutil.copy(file, folder)
    copy = folder / path.name
    side = copy.with_suffix(".mlq")
    text = side.read_text(encoding="utf-8") if side.exists() else ""
    written = text + path.read_text(encoding="utf-8")
    for each in report["types"]:
        own = re.sub(r"^([A-Z]\w*\.)+", "", each["name"])  # as a `val` inside its module has it
        if not re.search(rf"val\W+([A-Z]\w*\.)*{re.escape(own)}\s", written):
            text += f"val {value_name(each['name'])} : {each['refined']}\n"
    side.write_text(text, encoding="utf-8")
    if is_about_types(path):
        assert run(copy, capsys, "--ideal")[1]["verdict"] == "safe", text
    else:  # any error is found by the time that the constraints are made, so they stay unsolved
        flags = [each for each in flags_of(path) if each not in SOLVER_FLAGS]
        assert cli.run(["horn", "--front-end", "builtin", *flags, str(copy)]) == 0, text


@pytest.mark.parametrize("path", PROGRAMS, ids=name_of)
def test_findings_are_those_marked(path, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(path.parent)
    types = directives(path, "type")
    status, report = run(path, capsys, *["--types"] * bool(types or is_safe(path)))
    found, expected = list(findings(report)), marks(path)
    assert Counter(each[:3] for each in found) == Counter(each[:3] for each in expected), found
    for *place, text in expected:
        assert any(text in each[3] for each in found if list(each[:3]) == place), found
    kinds = {mark[1] for mark in expected}
    assert status == (
        2 if "error" in kinds else 1 if kinds & {"refuted", "unproved", "unsupported"} else 0
    )
    printed = [f"{each['name']} : {each['refined']}" for each in report["types"]]
    assert [line for line in types if line not in printed] == [], printed
    for line in directives(path, "entries"):
        assert ", ".join(report["entries"]) == line
    for check in report["checks"]:
        if "witness" in check and check["kind"] != "spec" and can_run(path):
            assert_fails(path, check["witness"]["setup"], check["witness"]["call"], tmp_path)
        if check["status"] in ("refuted", "unproved"):
            assert_well_worded(check["message"], path.read_text(encoding="utf-8"))
    if is_safe(path):
        assert_types_can_be_pasted_back(path, report, capsys, tmp_path)


@pytest.mark.parametrize("path", SAFE_PROGRAMS, ids=name_of)
def test_each_safe_program_has_an_unsafe_twin(path):
    (twin,) = [
        other
        for other in PROGRAMS
        if other.name == f"{path.stem}_bug.ml" and other.parent.name == path.parent.name
    ]
    assert any(mark[1] in ("refuted", "unproved") for mark in marks(twin))


@pytest.mark.parametrize("path", [p for p in PROGRAMS if directives(p, "fails")], ids=name_of)
def test_each_twin_really_fails(path, tmp_path):
    if not can_run(path):
        pytest.skip("OCaml is not installed, or is too old for this program")
    (call,) = directives(path, "fails")
    loads = linking.directives([Source(str(path), path.read_bytes())])
    assert_fails(path, "\n".join(loads), call, tmp_path)
