"""Marks the findings that the user has accepted, by a comment or in a baseline.

It works on finished reports, and changes no status: nothing becomes safe here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from liquid.inputs import reread
from liquid.report import FileReport
from liquid.source import Source

if TYPE_CHECKING:
    from liquid.triage.baseline import Baseline

MARK = "liquid-ignore"


def triage(
    file: FileReport, baseline: Baseline | None = None, text: str | None = None
) -> FileReport:
    """The report with its waivers. `text` is what was checked, if that was not the file."""
    if not file.complete:
        return file
    source = reread(file.path) if text is None else Source(file.path, text.encode())
    if MARK in source.text:
        from liquid.triage.comments import suppress

        file = suppress(file, source)
    return baseline.apply(file, source) if baseline and not file.errors else file
