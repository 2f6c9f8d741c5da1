"""`liquid qualifiers`."""

from pathlib import Path

import pytest

import liquid
from liquid import cli

PROGRAMS = {
    "a scale": """
let rec clear a n i = if i < n then (a.((3 * i) + 2) <- 0; clear a n (i + 1))
let main a = clear a (Array.length a / 3) 0
""",
    "an equation": """
let rec walk i sum n = if i < n then walk (i + 1) (sum + 5) n else assert (sum = 5 * i)
let main n = walk 0 0 n
""",
    "a case split": """
let rec lift x = if x > 50 then x - 5 else lift (lift (x + 6))
let main n = if n <= 51 then assert (lift n = 46)
""",
}


def suggest(tmp_path, capsys, text):
    (tmp_path / "main.ml").write_text(text, encoding="utf-8")
    status = cli.run(["qualifiers", "--ideal", str(tmp_path / "main.ml")])
    return status, capsys.readouterr().out


def is_safe_with(tmp_path, lines):
    (tmp_path / "found.quals").write_text("\n".join(lines), encoding="utf-8")
    found = [str(tmp_path / "found.quals")]
    return liquid.check(tmp_path / "main.ml", ideal=True, discover=False, qualifiers=found).safe


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_file_suffices_and_each_line_is_needed(name, tmp_path, capsys):
    status, output = suggest(tmp_path, capsys, PROGRAMS[name])
    lines = output.splitlines()
    assert status == 0 and is_safe_with(tmp_path, lines)
    for line in lines:
        assert not is_safe_with(tmp_path, [each for each in lines if each != line]), line


def test_the_users_own_are_kept_if_needed_and_named_if_not(tmp_path, capsys):
    own = "(*@ qualif Thirds(v) : 3 * v <= len _ *)\n(*@ qualif Idle(v) : v <> 17 *)"
    status, output = suggest(tmp_path, capsys, own + PROGRAMS["a scale"])
    kept, remark = output.splitlines()
    assert (status, kept) == (0, "qualif Thirds(v) : 3 * v <= len _")
    assert "Unneeded" in remark and "line 2" in remark
    assert is_safe_with(tmp_path, [kept, remark])


def test_nothing_is_suggested_if_the_defaults_do(tmp_path, capsys):
    text = "let clear a = for i = 0 to Array.length a - 1 do a.(i) <- 0 done"
    assert suggest(tmp_path, capsys, text) == (
        0,
        "(* No qualifier is needed beyond the defaults. *)\n",
    )


def test_a_check_that_no_qualifier_proves_is_named(tmp_path, capsys):
    status, output = suggest(tmp_path, capsys, "let first a = a.(0)")
    assert status == 1
    assert "No qualifier was found for the check at" in output and "line 1, column 14" in output


def test_a_measure_that_no_user_can_name_is_not_suggested(tmp_path, capsys):
    text = (Path(__file__).parent.parent / "benchmarks" / "red_black.ml").read_text()
    status, output = suggest(tmp_path, capsys, text)
    assert status in (0, 1) and output and "#" not in output


def test_the_qualifiers_of_measures_count_as_defaults(tmp_path, capsys):
    text = """
(*@ measure items = [] -> empty | x :: rest -> union (singleton x) (items rest) *)
let rec onto a b = match a with [] -> b | x :: rest -> onto rest (x :: b)
(*@ val reverse : l:int list -> {v:int list | items v = items l} *)
let reverse l = onto l []
"""
    status, output = suggest(tmp_path, capsys, text)
    assert (status, output) == (0, "(* No qualifier is needed beyond the defaults. *)\n")
    assert is_safe_with(tmp_path, [])
