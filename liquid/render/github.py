"""A report as GitHub Actions workflow commands, which become annotations on a pull request."""

from __future__ import annotations

import os
from collections.abc import Iterator

from liquid.render.text import PRINTABLE, listed, tally, title
from liquid.report import Location, Report

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    """The summary has none of the user's text, which the runner could take for a command."""
    count = len(report.files)
    broken = sum(bool(file.errors) for file in report.files)
    errors = f", {broken} with errors" * bool(broken)
    summary = f"liquid: {count} file{'s' * (count != 1)}{errors} ({tally(*report.files)})"
    return "".join(f"{line}\n" for line in (*_commands(report), summary))


def _commands(report: Report) -> Iterator[str]:
    for file in report.files:
        yield from (_command("error", each.location, "Error", each.text) for each in file.errors)
        for finding, text in listed(file):
            yield _command("error", finding.location, title(finding), text)
    for each in *[each for file in report.files for each in file.warnings], *report.warnings:
        yield _command("warning", each.location, "Warning", each.text)


def _command(level: str, at: Location, heading: str, text: str) -> str:
    root = os.environ.get("GITHUB_WORKSPACE") or "."  # a step may run in any folder
    path = os.path.relpath(os.path.abspath(at.path), root).replace(os.sep, "/")
    properties: dict[str, object] = {"file": path, "line": at.line, "endLine": at.end_line}
    before, marked, _ = at.excerpt
    if at.line == at.end_line and marked:  # GitHub takes columns only within one line
        properties |= {"col": len(before) + 1, "endColumn": len(before + marked)}
    properties["title"] = f"liquid: {heading}"
    pairs = [f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items()]
    return f"::{level} {','.join(pairs)}::{text.translate(_DATA)}".translate(PRINTABLE)
