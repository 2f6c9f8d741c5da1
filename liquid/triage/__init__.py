"""Marks the findings that the user has accepted, by a comment or in a baseline.

It works on finished reports, and changes no status: nothing becomes safe here.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from liquid.base.diagnostics import InternalFault, contained
from liquid.base.files import reread
from liquid.base.record import replaced
from liquid.base.source import Source
from liquid.report import MARK, FileReport, Message

if TYPE_CHECKING:
    from liquid.triage.baseline import Baseline


def triage(
    file: FileReport, baseline: Baseline | None = None, text: str | None = None
) -> FileReport:
    """The report with its waivers. `text` is what was checked, if that was not the file."""
    if not file.complete:
        return file
    try:
        with contained(file.path):
            source = reread(file.path) if text is None else Source(file.path, text.encode())
            marked = file
            if MARK in source.text:
                from liquid.triage.comments import suppress

                marked = suppress(file, source)
            return baseline.apply(marked, source) if baseline and not marked.errors else marked
    except InternalFault as fault:
        return replaced(file, errors=(Message.of(fault.diagnostic),))
