"""Suppression comments and baselines, through `liquid check`."""

import json
import re
from pathlib import Path

import pytest

import liquid
from liquid import cli

ROOT = Path(__file__).parent.parent
IGNORE = "(* liquid-ignore index: callers check it *)"
OLD = "let get a i c =\n  if c then\n    a.(i)\n  else 0\n"
EXTENDED = "let o = [%extension]"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(capsys):
    def run(program, *args):
        if program is not None:
            Path("a.ml").write_bytes(program.encode("latin-1"))
        status = cli.run(["check", *args, *["a.ml"] * (program is not None)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def after(check):
    """Checks the new program against the baseline of the old."""

    def run(old, new):
        assert check(old, "--write-baseline", "base")[0] == 0
        return check(new, "--baseline", "base")

    return run


def lines(output):
    return [int(line) for line in re.findall(r'File "a.ml", line (\d+)', output)]


@pytest.mark.parametrize(
    "program",
    [
        f"let get a i = a.(i) {IGNORE}\n",
        f"let get a i =\n  {IGNORE}\n\n  (* more *)\n  a.(i)\n",
        f"let get a i = {IGNORE} a.(i)",
        "let get a i = a.(i) (* liquid-ignore: any kind *)\nlet x = 1\n",
        "\xef\xbb\xbf(* liquid-ignore size, index:\r\n\tcaf\xe9 *)\r\nlet get a i = a.(i)\r\n",
    ],
)
def test_a_suppressed_finding_is_counted_and_is_not_safe(program, check):
    status, out = check(program)
    assert status == 0 and out.startswith("a.ml: unsafe (1 check, 1 refuted; 1 suppressed)\n")


def test_a_comment_covers_only_its_line_and_kind(check):
    status, out = check(f"let f a i n = a.(i) / n {IGNORE}\nlet g a i = a.(i)\n")
    assert (status, lines(out)) == (1, [1, 2])
    assert re.findall(r"Refuted \((\w+)", out) == ["divisor", "index"]


@pytest.mark.parametrize("text", [f'"{IGNORE}"', f"{{|{IGNORE}|}}", f"(* {IGNORE} *) 1"])
def test_text_that_only_looks_like_a_suppression(text, check):
    status, out = check(f"let f a i = a.(i), {text}\n")
    assert status == 1 and "suppress" not in out


@pytest.mark.parametrize(
    ("comment", "complaint"),
    [
        ("", "needs a reason"),
        (" index", "needs a reason"),
        (" index: ", "needs a reason"),
        (" indx: why", "`indx` is no kind"),
    ],
)
def test_a_malformed_suppression_is_an_error(comment, complaint, check):
    status, out = check(f"let x = 1\n(* liquid-ignore{comment} *)\nlet y = 2\n")
    assert (status, lines(out)) == (2, [2]) and complaint in out


def test_an_idle_suppression_is_a_warning(check):
    status, out = check(f"let x = [| 1 |].(0) {IGNORE}\n")
    assert status == 0 and "Warning: this comment suppresses nothing" in out


def test_a_finding_is_not_hidden_with_the_one_that_it_was_folded_into(check):
    program = "let f a i c =\n  if c then a.(i) %s\n  else a.(i)\n"
    assert "for the same cause" in check(program % "")[1]
    status, out = check(program % IGNORE)
    assert (status, lines(out)) == (1, [3])


def test_an_unsupported_definition_can_be_waived(check, after):
    status, out = check(f"{EXTENDED} (* liquid-ignore unsupported: no arrays *)\n")
    assert status == 0 and "unknown (0 checks, 1 unsupported; 1 suppressed)" in out
    assert after(EXTENDED, f"\n{EXTENDED}")[0] == 0


def test_a_timeout_is_never_waived(check):
    program = f"let get a i = a.(i) (* liquid-ignore: slow *)\n{OLD}"
    status, out = check(program, "--timeout", "0", "--write-baseline", "base")
    assert status == 1 and "not written" in out and not Path("base").exists()


def test_json_and_python_tell_the_waiver(check):
    program = f"let get a i = a.(i) {IGNORE}\n"
    (found,) = json.loads(check(program, "--format", "json")[1])["files"][0]["checks"]
    assert (found["status"], found["waiver"]["reason"]) == ("refuted", "callers check it")
    report = liquid.check(text=program)
    assert (report.safe, report.exit_status) == (False, 0)
    check(OLD, "--write-baseline", "base")
    assert liquid.check("a.ml", baseline="base").files[0].checks[0].waiver.by == "baseline"


def test_the_baseline_is_as_documented(check):
    Path("src").mkdir()
    Path("src/last.ml").write_text("let last a n =\n  a.(n) + 1\n")
    check(None, "--write-baseline", "base", "src")
    assert f"```json\n{Path('base').read_text()}```" in (ROOT / "docs/ci.md").read_text("utf-8")


def test_a_baseline_outlasts_shifts_and_reformatting(after):
    new = "let x = 1\r\n\r\n  let\r\nget a\r\n i c = if c then\r\n\ta.( i ) (* \xe9 *)\r\nelse 0"
    status, out = after(OLD, new)
    assert status == 0 and out.startswith("a.ml: unsafe (1 check, 1 refuted; 1 in the baseline)")


def test_a_space_between_two_words_is_part_of_the_code(after):
    old = "let get a g gx x =\n  ignore (g x + gx);\n  a.(g x)\n"
    assert after(old, old.replace("a.(g x)", "a.(gx)"))[0] == 1


TWICE = OLD.replace("if c then", "if i = 7 then\n    a.(i)\n  else if c then")


@pytest.mark.parametrize(
    ("new", "shown"),
    [
        (OLD.replace("get", "other") + OLD, [3]),
        (OLD.replace("get", "other"), [3]),
        (f"module M = struct\n{OLD}end\n{OLD}", [4]),
        (TWICE, [3, 5]),
        (TWICE.replace("if c then", "if 0 <= i && i < Array.length a then"), [3]),
    ],
)
def test_a_new_finding_like_an_old_one_is_shown(new, shown, after):
    status, out = after(OLD, new)
    assert (status, lines(out)) == (1, shown)


def test_fixing_one_of_two_alike_leaves_the_other_waived(after):
    status, out = after(TWICE, OLD)
    assert status == 0 and out.count("is stale") == 1


def test_a_refutation_is_news(check):
    check(OLD, "--write-baseline", "base")
    Path("base").write_text(Path("base").read_text().replace("refuted", "unproved"))
    assert check(OLD, "--baseline", "base")[0] == 1


def test_stale_entries_are_reported_and_dropped(check, after):
    Path("b.ml").write_text(OLD)
    check(None, "--write-baseline", "base", "b.ml")
    status, out = after(OLD, "let x = 1\n")
    assert status == 0 and 'File "base", line 2' in out and out.count("is stale") == 1
    assert "b.ml" in Path("base").read_text()
    Path("b.ml").unlink()
    assert "b.ml is gone" in check(None, "--baseline", "base", "a.ml")[1]
    check(None, "--write-baseline", "base", "a.ml")
    assert Path("base").read_text() == '{"liquid-baseline": 1}\n'


def test_a_baseline_is_the_same_from_any_folder(check, tmp_path, monkeypatch):
    check(OLD, "--write-baseline", "base")
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    check(None, "--write-baseline", "../again", str(tmp_path))
    assert Path("../again").read_text() == Path("../base").read_text()
    assert check(None, "--baseline", "../base", "../a.ml")[0] == 0


@pytest.mark.parametrize("flag", ["--baseline", "--write-baseline"])
@pytest.mark.parametrize(
    ("content", "line", "complaint"),
    [
        (b"let x = 1\n", 1, "not a baseline"),
        (b"\n", 1, "not a baseline"),
        (b"\xff\x00" + b"[" * 5000, 1, "not a baseline"),
        (b'{"liquid-baseline": 2}\n', 1, "has version 2"),
        (b'{"liquid-baseline": 1}\n<<<<<<< HEAD\n', 2, "damaged"),
        (b'{"liquid-baseline": 1}\n{"path": "a.ml"}\n', 2, "damaged"),
    ],
    ids=range(6),
)
def test_a_bad_baseline_is_refused_and_kept(flag, content, line, complaint, check):
    Path("base").write_bytes(content)
    status, out = check(OLD, flag, "base")
    assert status == 2 and f'File "base", line {line}' in out and complaint in out
    assert Path("base").read_bytes() == content


def test_a_broken_program_does_not_empty_the_baseline(check):
    check(OLD, "--write-baseline", "base")
    before = Path("base").read_text()
    assert check("let", "--write-baseline", "base")[0] == 2
    assert Path("base").read_text() == before
