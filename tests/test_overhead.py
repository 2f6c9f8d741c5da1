"""`liquid overhead`, on programs small enough to count by eye."""

import csv
import json
from pathlib import Path

import pytest

import liquid
from liquid import cli

SHARE = "let share d = 10 / d\n"  # 14 characters
MAIN = "let main () = share 2\n"  # 16 characters
VAL = "val share : {d:int | 0 < d} -> int"  # 25 characters


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("helped.ml").write_text(SHARE + MAIN)
    Path("open.ml").write_text(SHARE)


@pytest.fixture
def overhead(capsys):
    return lambda *args: (cli.run(["overhead", *args]), capsys.readouterr().out)


@pytest.fixture
def measure(overhead):
    def run(program, *flags):
        Path("program.ml").write_text(program)
        (row,) = json.loads(overhead("--format", "json", *flags, "program.ml")[1])["programs"]
        return row

    return run


def size(row, name):
    return row[f"{name}_lines"], row[f"{name}_characters"]


def test_code_size_leaves_out_comments_and_blanks(measure):
    assert size(measure(SHARE + MAIN), "code") == (2, 30)
    padded = f"(* one\n   (* two *) *)\n\n{SHARE}\n \t\n(** three *)   {MAIN}"
    assert size(measure(padded), "code") == (2, 30)


def test_a_comment_mark_in_a_string_is_code(measure):
    assert size(measure('let s = "(*x*)"\n'), "code") == (1, 12)


def test_an_unannotated_program_has_nothing_written(measure):
    row = measure(SHARE + MAIN)
    assert (*size(row, "written"), row["written_percent"]) == (0, 0, 0)
    assert (row["verdict"], row["checks"], row["proved"]) == ("safe", 1, 1)


def test_a_val_is_written_and_neither_code_nor_saved(measure):
    row = measure(f"(*@ {VAL} *)\n{SHARE}")
    assert (size(row, "code"), size(row, "written"), size(row, "saved")) == (
        (1, 14),
        (1, 25),
        (0, 0),
    )
    assert row["written_percent"] == round(100 * 25 / 14, 1)


def test_side_files_are_written_annotation(measure):
    Path("program.mlq").write_text(f"(* why *)\n\n{VAL}\n")
    assert size(measure(SHARE), "written") == (1, 25)
    Path("program.quals").write_text("(* why *)\n0 < v\n")
    assert size(measure(SHARE), "written") == (2, 28)
    assert size(measure(SHARE, "--no-side-qualifiers"), "written") == (1, 25)


def test_a_val_is_a_property_only_on_an_entry(measure):
    row = measure(f"(*@ {VAL} *)\n{SHARE}")
    assert (size(row, "properties"), size(row, "hints")) == ((1, 25), (0, 0))
    row = measure(f"(*@ {VAL} *)\n{SHARE}{MAIN}")
    assert (size(row, "properties"), size(row, "hints")) == ((0, 0), (1, 25))
    assert size(measure(f"(*@ {VAL} *)\n{SHARE}{MAIN}", "--library"), "properties") == (1, 25)


def test_a_type_counts_as_what_uses_it(measure):
    properties = [
        "type nat = {v:int | 0 <= v}",
        "type nats = nat list",
        "val main : nats -> int",
        "measure total = [] -> 0 | x :: rest -> x + total rest",
        "invariant box(v) : 0 <= v.n",
    ]
    hints = ["type pos = {v:nat | 0 < v}", "val share : pos -> int", "qualif Two(v) : v = 2"]
    Path("program.mlq").write_text("\n".join([*properties, *hints]))
    row = measure(f"type box = {{n : int}}\n{SHARE}let main l = share (List.length l + 1)")
    for name, lines in ("properties", properties), ("hints", hints):
        assert size(row, name) == (len(lines), len("".join(lines).replace(" ", "")))
    assert row["written_characters"] == row["properties_characters"] + row["hints_characters"]


def test_saved_annotation_has_the_relations_that_the_proof_needs(measure):
    row = measure((Path(__file__).parent / "programs/types/positions.ml").read_text())
    assert "v <= index} array" in row["saved_annotation"][0]


def test_saved_annotation_has_only_what_the_proof_needs(measure):
    row = measure("let next n = n + 1\nlet main n = next n\n")
    assert row["saved_annotation"] == ["val next : n:int -> int", "val main : n:int -> int"]
    assert (*size(row, "saved"), row["saved_percent"]) == (2, 36, 138.5)


def test_saved_annotation_includes_local_functions(measure):
    row = measure(
        "let clear a =\n"
        "  let rec go i = if i < Array.length a then (a.(i) <- 0; go (i + 1)) in\n"
        "  go 0\n"
    )
    assert row["saved_annotation"] == [
        "val clear : a:int array -> unit",
        "val go : {i:int | 0 <= i} -> unit",
    ]


def test_saved_annotation_is_enough_for_the_proof(measure):
    row = measure(
        "let get a i = a.(i)\n"
        "let last a = Array.length a - 1\n"
        "let main a = if Array.length a > 0 then get a (last a) else 0\n"
    )
    Path("program.mlq").write_text("\n".join(row["saved_annotation"]))
    assert liquid.check("program.ml", library=True, discover=False, default_qualifiers=False).safe


def test_the_three_formats_agree_and_add_up(overhead):
    paths = "helped.ml", "open.ml"
    status, output = overhead("--format", "json", *paths)
    data = json.loads(output)
    total = data["total"]
    assert (status, total["verdict"], total["checks"], total["proved"]) == (1, "unsafe", 2, 1)
    assert size(total, "code") == (3, 44)
    records = list(csv.DictReader(overhead("--format", "csv", *paths)[1].splitlines()))
    table = overhead(*paths)[1].splitlines()[-3:]
    for row, record, line in zip([*data["programs"], total], records, table, strict=True):
        assert float(record.pop("seconds")) >= 0
        assert record == {key: str(row[key]) for key in record}
        assert line.split()[:-1] == [record[key] for key in record if "written" not in key]


def test_a_bad_file_is_a_row_and_its_error_stays_out_of_the_data(capsys):
    assert cli.run(["overhead", "--format", "csv", "missing.ml", "helped.ml"]) == 2
    out, err = capsys.readouterr()
    assert [row["verdict"] for row in csv.DictReader(out.splitlines())] == [
        "error",
        "safe",
        "error",
    ]
    assert "missing.ml" in err


def test_an_empty_program_has_no_overhead(measure):
    row = measure("")
    assert (row["verdict"], size(row, "code"), row["saved_percent"]) == ("safe", (0, 0), 0)
