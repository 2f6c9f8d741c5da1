"""A file's source, with its checks marked and its types attached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from liquid.base.record import Record
from liquid.base.source import Source, readable
from liquid.render.html.page import SIGNS, escape
from liquid.render.text import WAIVED, describe, title
from liquid.report import FileReport, Location, Status, Verdict, status_of

# Where marks overlap, the first of these shows.
_GRAVITY = (Verdict.ERROR, *reversed(Status))


class Mark(Record):
    """On the first line of its place."""

    at: Location
    status: Status | Verdict | None  # None for a type
    tip: str


def listing(name: str, file: FileReport, source: Source) -> str:
    if not source.text:
        return ""
    marks: dict[int, list[Mark]] = defaultdict(list)
    for mark in _marks(file):
        if mark.at.path == file.path and mark.at.length:
            marks[mark.at.line].append(mark)
    count = source.text.removesuffix("\n").count("\n") + 1
    lines = [
        f'<div id="{name}-{n}" data-line="{n}">{"".join(_line(source.line(n), marks[n]))}</div>'
        for n in range(1, count + 1)
    ]
    label = f"Source of {escape(file.path)}"
    attributes = f'class="listing" tabindex="0" role="group" aria-label="{label}"'
    return f"<div {attributes}>{''.join(lines)}</div>"


def _marks(file: FileReport) -> Iterator[Mark]:
    yield from (Mark(each.location, Verdict.ERROR, each.text) for each in file.errors)
    for each in file.items:
        tip = ": ".join(filter(None, [title(each), describe(each)]))
        if waiver := each.waiver:
            tip += f"\n  {': '.join(filter(None, [WAIVED[waiver.by], waiver.reason]))}"
        yield Mark(each.location, status_of(each), tip)
    yield from (Mark(each.location, None, each.text) for each in file.hovers)


def _line(text: str, marks: Sequence[Mark]) -> Iterator[str]:
    """The line is cut wherever a mark starts or ends, since marks need not nest."""
    spans = {m: range(m.at.column, min(m.at.column + m.at.length, len(text))) for m in marks}
    cuts = {0, len(text), *[cut for span in spans.values() for cut in (span.start, span.stop)]}
    for start, end in pairwise(sorted(cuts)):
        over = sorted([m for m in marks if start in spans[m]], key=lambda mark: mark.at.length)
        checks = sorted([m for m in over if m.status], key=lambda m: _GRAVITY.index(m.status))
        typed = [m for m in over if not m.status][:1]
        for mark in checks:
            if mark.at.column == start:
                sign = f'data-sign="{SIGNS[str(mark.status)]}" data-tip="{escape(mark.tip)}"'
                yield f'<span class="sign {mark.status}" role="img" {sign} '
                yield f'aria-label="{mark.status}"></span>'
        piece = escape(readable(text[start:end]))
        if over:
            classes = [f"check {m.status}" for m in checks[:1]] + ["typed"] * len(typed)
            tip = escape("\n".join([mark.tip for mark in typed + checks[:1]]))
            piece = f'<span class="{" ".join(classes)}" data-tip="{tip}">{piece}</span>'
        yield piece
