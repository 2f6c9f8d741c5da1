"""`liquid.check`, the Python API."""

import gc
import sys

import pytest

import liquid
from liquid.report import Kind, Status

HELPED = "let share d = 10 / d\nlet main () = share 2\n"


def test_text_is_checked_without_a_file(capsys):
    report = liquid.check(text="let last a =\n  a.(Array.length a - 1)\n")
    assert (report.safe, report.exit_status) == (False, 1)
    (file,) = report.files
    (check,) = file.checks
    assert (file.verdict, file.entries) == ("unsafe", ("last",))
    assert (check.kind, check.status, check.unchecked) == ("index", "refuted", False)
    assert (check.location.line, check.location.column, check.location.end_column) == (2, 2, 24)
    assert "0 < len a" in check.message
    assert (check.witness.setup, check.witness.call) == ("", "last [||]")
    assert capsys.readouterr() == ("", "")


def test_paths_may_be_strings_or_path_objects(tmp_path):
    (tmp_path / "good.ml").write_text(HELPED)
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "bad.ml").write_text("let share d = 10 / d\n")
    report = liquid.check(tmp_path / "good.ml", str(tmp_path / "more"))
    assert [file.verdict for file in report.files] == ["safe", "unsafe"]


def test_text_stands_in_for_the_file_and_keeps_its_side_files(tmp_path):
    (tmp_path / "share.ml").write_text("not OCaml (")
    (tmp_path / "share.mlq").write_text("val share : {d:int | 0 < d} -> int\n")
    assert liquid.check(tmp_path / "share.ml", text="let share d = 10 / d\n").safe


def test_options_choose_the_entries():
    (file,) = liquid.check(text=HELPED).files
    assert (file.verdict, file.entries, file.helpers) == ("safe", ("main",), ("share",))
    assert not liquid.check(text=HELPED, entries=["share"]).safe
    assert not liquid.check(text=HELPED, library=True).safe


def test_types_come_on_request():
    (type,) = liquid.check(text="let next n = n + 1", types=True).files[0].types
    assert (type.name, type.ml) == ("next", "int -> int")
    assert type.refined == "n:int -> {v:int | v = n + 1}"


def test_bad_input_is_reported_and_not_raised(tmp_path):
    for report in liquid.check(tmp_path / "missing.ml"), liquid.check(text="let x = 1 + true"):
        assert (report.safe, report.exit_status, report.files[0].verdict) == (False, 2, "error")
        assert report.files[0].errors[0].location.line == 1


@pytest.mark.parametrize("options", [{"fast": True}, {"entries": "main"}, {"qualifiers": "paper"}])
def test_a_mistaken_option_is_raised(options):
    with pytest.raises(TypeError):
        liquid.check(text=HELPED, **options)


def test_one_check_leaves_nothing_behind_for_the_next():
    program, limit = "let get a i = a.(i + 1)", sys.getrecursionlimit()
    thresholds = 900, 9, 9
    gc.set_threshold(*thresholds)  # until the end of the test, when conftest.py restores its own
    first = liquid.check(text=program, types=True).files[0]
    assert liquid.check(text=f"(*@ qualif Big(v) : 9 < v *)\n{HELPED}", ideal=True).safe
    second = liquid.check(text=program, types=True).files[0]
    assert repr((first.checks, first.types)) == repr((second.checks, second.types))
    assert sys.getrecursionlimit() == limit
    assert gc.get_threshold() == thresholds


def test_a_long_program_does_not_exhaust_the_stack():
    steps = "".join(f"let x{i + 1} = x{i} + 1 in\n" for i in range(500))
    program = f"let main x0 =\n{steps}assert (x500 > x0)"
    assert liquid.check(text=program, ideal=True).safe
    (check,) = liquid.check(text=program).files[0].checks
    assert check.status == "refuted" and check.witness.wrapped


def test_tags_act_as_strings_and_survive_the_cache():
    for _ in range(2):
        (file,) = liquid.check(text="let first a = a.(0)").files
        (check,) = file.checks
        assert check.kind is Kind.INDEX and check.status is Status.REFUTED
        tags = [check.kind, check.status, file.verdict]
        assert tags == ["index", "refuted", "unsafe"]
        assert repr(tags) == "['index', 'refuted', 'unsafe']"
