"""From OCaml 5.2 on, CRLF inside a string literal is one byte. Before, it is two."""

import pytest

import liquid


def check(folder, text):
    (folder / "m.ml").write_bytes(text.encode())
    return liquid.check(str(folder / "m.ml"), cache=False).files[0]


@pytest.mark.parametrize(
    ("literal", "statuses"),
    [
        ('"a\r\nb"', ["proved", "unproved", "unproved"]),
        ("{|a\r\nb|}", ["proved", "unproved", "unproved"]),
        ('"a\\r\\nb"', ["proved", "proved", "refuted"]),
        ('"a\\\r\n  bc"', ["proved", "refuted", "refuted"]),
    ],
    ids=["quotes", "braces", "escapes", "continuation"],
)
def test_neither_a_proof_nor_a_witness_rests_on_the_length(literal, statuses, tmp_path):
    accesses = "".join(f"let at_{index} () = s.[{index}]\r\n" for index in (2, 3, 4))
    report = check(tmp_path, f"let s = {literal}\r\n{accesses}")
    assert [each.status for each in report.checks] == statuses


def test_such_a_literal_does_not_hide_other_failures(tmp_path):
    report = check(tmp_path, 'let usage = "a\r\nb"\r\nlet invert n = 1 / n\r\n')
    assert report.verdict == "unsafe"


def test_such_a_pattern_is_unsupported(tmp_path):
    report = check(tmp_path, "let f s = match s with \"a\r\nb\" -> s.[3] | _ -> ' '")
    assert report.verdict == "unknown" and "CRLF" in report.unsupported[0].text
