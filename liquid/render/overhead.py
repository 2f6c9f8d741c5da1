"""Annotation overhead as a table, JSON or CSV."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Sequence

from liquid.tools.overhead import Overhead, Size, total

_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@])""")
_SIZES = ("properties", "hints", "saved")
_GROUPS = (("", 2), ("code", 2), ("checks", 2), *[(name, 3) for name in _SIZES], ("", 1))
_HEADINGS = f"program verdict lines chars all proved {'lines chars % ' * 3} seconds".split()


def render(rows: Sequence[Overhead], format: str) -> str:
    records = [_fields(row) for row in (*rows, total(rows))]
    if format == "json":
        programs = [
            record | {"saved_annotation": row.signatures, "errors": [e.text for e in row.errors]}
            for row, record in zip(rows, records, strict=False)
        ]
        return json.dumps({"programs": programs, "total": records[-1]}) + "\n"
    if format == "csv":
        out = io.StringIO()
        writer = csv.DictWriter(out, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows([{name: _inert(each[name]) for name in each} for each in records])
        return out.getvalue()
    return _table(records)


def _inert(cell: object) -> object:
    """A spreadsheet runs a text that starts like a formula, unless an apostrophe comes first. It
    may also start a cell after a semicolon, a tab or a line end, whatever the quotes say."""
    return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def _fields(row: Overhead) -> dict[str, object]:
    def annotation(name: str, size: Size) -> dict[str, object]:
        percent = round(100 * size.characters / (row.code.characters or 1), 1)
        return {
            f"{name}_lines": size.lines,
            f"{name}_characters": size.characters,
            f"{name}_percent": percent,
        }

    return {
        "program": row.path,
        "verdict": row.verdict,
        "code_lines": row.code.lines,
        "code_characters": row.code.characters,
        "checks": row.checks,
        "proved": row.proved,
        **annotation("written", row.written),
        **annotation("properties", row.properties),
        **annotation("hints", row.hints),
        **annotation("saved", row.saved),
        "seconds": round(row.seconds, 3),
    }


def _table(records: list[dict[str, object]]) -> str:
    def cell(name: str, value: object) -> str:
        return f"{value:.2f}" if name == "seconds" else str(value)

    # What was written is the properties and the hints, so it needs no columns of its own.
    columns = [name for name in records[0] if not name.startswith("written")]
    body = [_HEADINGS, *[[cell(name, record[name]) for name in columns] for record in records]]
    widths = [max(map(len, column)) for column in zip(*body, strict=True)]
    titles, start = [], 0
    for title, count in _GROUPS:
        width = sum(widths[start : start + count]) + 2 * (count - 1)
        titles.append((f" {title} " if title else "").center(width, "-" if title else " "))
        start += count
    lines = [titles] + [
        [
            text.ljust(w) if i < 2 else text.rjust(w)
            for i, (text, w) in enumerate(zip(row, widths, strict=True))
        ]
        for row in body
    ]
    return "".join("  ".join(line).rstrip() + "\n" for line in lines)
