"""A report as a page: the findings, and the source with its checks and types."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from liquid.base.source import Source
from liquid.render.html.listing import listing
from liquid.render.html.page import asset, badge, escape, page, table
from liquid.render.text import WAIVED, describe, listed, tally, title
from liquid.report import FileReport, Location, Report, Status, status_of
from liquid.syntax.tokens import value_name

_LEGEND = {
    Status.PROVED: "cannot fail",
    Status.ASSUMED: "if an assumption holds",
    Status.HANDLED: "is caught",
    Status.UNPROVED: "not decided",
    Status.REFUTED: "a run fails",
}


def render(report: Report, read: Callable[[str], Source]) -> str:
    files = {f"f{number}": file for number, file in enumerate(report.files)}
    count = f"{len(files)} file{'s' * (len(files) != 1)}"
    parts = [
        f'<h1>liquid check</h1><p class="quiet">{count}, {tally(*report.files)}</p>',
        _overview(files) if len(files) > 1 else "",
        *_findings(report, files),
        "<h2>Source</h2>",
        _legend(),
        *[_file(name, file, read(file.path)) for name, file in files.items()],
        '<div id="tip" role="status"></div>',
    ]
    return page(f"liquid check: {count}", parts, asset("tips.js"))


def _overview(files: dict[str, FileReport]) -> str:
    rows = [
        (f'<a href="#{name}">{escape(file.path)}</a>', badge(file.verdict), tally(file))
        for name, file in files.items()
    ]
    return table(("File", "Verdict", "Checks"), rows)


def _findings(report: Report, files: dict[str, FileReport]) -> Iterator[str]:
    anchors = {file.path: name for name, file in files.items()}

    def item(status: str, heading: str, at: Location, text: str) -> str:
        place = f"{escape(at.path)}:{at.line}"
        if at.path in anchors and any(at.excerpt):
            place = f'<a href="#{anchors[at.path]}-{at.line}">{place}</a>'
        first, _, rest = text.partition("\n  ")
        code = f"<code>{escape(at.excerpt[1][:80])}</code>" * bool(at.excerpt[1])
        details = f"<pre>{escape(rest)}</pre>".replace("\n  ", "\n") * bool(rest)
        head = f"{badge(status, heading)} {place} {code}"
        return f'<li class="{status}">{head}<p>{_prose(first)}</p>{details}</li>'

    found, waived, warnings = [], [], [*report.warnings]
    for file in report.files:
        found += [item("error", "Error", each.location, each.text) for each in file.errors]
        found += [item(status_of(f), title(f), f.location, text) for f, text in listed(file)]
        for each in file.findings:
            if waiver := each.waiver:
                heading = f"{title(each)}, {WAIVED[waiver.by]}"
                text = describe(each) + f"\n  reason: {waiver.reason}" * bool(waiver.reason)
                waived.append(item(status_of(each), heading, each.location, text))
        warnings += file.warnings
    yield "<h2>Findings</h2>"
    none = "<p>None, except those below.</p>" if waived else "<p>None.</p>"
    yield f'<ol id="findings" class="cards">{"".join(found)}</ol>' if found else none
    notes = [item("warning", "Warning", each.location, each.text) for each in warnings]
    for label, items in ("Suppressed or in the baseline", waived), ("Warnings", notes):
        if items:
            summary = f"<summary>{label} ({len(items)})</summary>"
            yield f'<details>{summary}<ol class="cards">{"".join(items)}</ol></details>'


def _legend() -> str:
    keys = " ".join(f"<span>{badge(status)} {text}</span>" for status, text in _LEGEND.items())
    return (
        f'<p class="legend quiet">{keys}</p><p class="quiet">Point at a check, or at a '
        '<span class="typed">dotted name</span> for its type. With the keyboard, tab to a listing '
        "and press <kbd>←</kbd> or <kbd>→</kbd>.</p>"
    )


def _file(name: str, file: FileReport, source: Source) -> str:
    facts = {
        "entries": ", ".join(map(value_name, file.entries)),
        "checked only for their callers here": ", ".join(map(value_name, file.helpers)),
        "assuming": "; ".join(file.assumptions),
    }
    notes = "".join(f"<p>{label}: {_prose(text)}</p>" for label, text in facts.items() if text)
    types = "\n".join(f"val {value_name(t.name)} : {t.marked}" for t in file.types)
    notes += f"<pre>{escape(types)}</pre>" * bool(types)
    head = f"<header><h3>{escape(file.path)} {badge(file.verdict)}</h3>{notes}</header>"
    return f'<section id="{name}" class="file">{head}{listing(name, file, source)}</section>'


def _prose(text: str) -> str:
    """Messages quote code in backticks."""
    parts = escape(text).split("`")
    if len(parts) % 2 == 0:
        return escape(text)
    return "".join(f"<code>{part}</code>" if n % 2 else part for n, part in enumerate(parts))
