"""Annotation overhead as a page, with a bar for each program."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.render.html.page import badge, escape, page, table
from liquid.tools.overhead import Overhead, Size, total

_SERIES = {
    "properties": "written to say what must hold",
    "hints": "written to help the proof",
    "saved": "inferred, so not written",
}


def render(rows: Sequence[Overhead]) -> str:
    whole = total(rows)
    widest = max(_percent(size, row) for row in rows for size in (row.written, row.saved))
    slowest = max(row.seconds for row in rows)
    summary = (
        f"{len(rows)} program{'s' * (len(rows) != 1)}, {whole.code.lines} lines, "
        f"{whole.proved} of {whole.checks} checks proved, in {whole.seconds:.2f} s. "
        f"Annotation written: {_percent(whole.written, whole):.1f}% of the code. "
        f"Saved: {_percent(whole.saved, whole):.1f}%."
    )
    keys = " ".join(
        f'<span><span class="key {name}"></span> {name}: {text}</span>'
        for name, text in _SERIES.items()
    )
    headings = "Program", "Verdict", "Lines", "Proved", "Annotation, % of code", "CPU time"
    parts = [
        f"<h1>liquid overhead</h1><p>{summary}</p>",
        f'<p class="legend quiet">{keys}</p>',
        table(headings, [_cells(row, widest, slowest) for row in rows], "chart"),
    ]
    return page("liquid overhead", parts)


def _cells(row: Overhead, widest: float, slowest: float) -> list[str]:
    properties, hints, saved = (_percent(s, row) for s in (row.properties, row.hints, row.saved))
    split = f" ({properties:.1f} properties, {hints:.1f} hints)" * bool(properties and hints)
    written = {"properties": properties, "hints": hints}
    bars = [
        _bar(written, widest, f"{properties + hints:.1f}% written{split}")
        + _bar({"saved": saved}, widest, f"{saved:.1f}% saved"),
        _bar({"time": row.seconds}, slowest, f"{row.seconds:.2f} s"),
    ]
    figures = [str(row.code.lines), f"{row.proved}/{row.checks}", *bars]
    return [escape(row.path), badge(row.verdict), *([""] * len(figures) if row.errors else figures)]


def _bar(parts: dict[str, float], most: float, label: str) -> str:
    pieces = "".join(
        f'<span class="{name}" style="--share:{value / most:.4f}"></span>'
        for name, value in parts.items()
        if value
    )
    return f'<div class="bar">{pieces}<small>{label}</small></div>'


def _percent(size: Size, row: Overhead) -> float:
    return 100 * size.characters / (row.code.characters or 1)
