"""A report as text, in the form of OCaml's own messages, which editors can follow."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from liquid.report import (
    TRUSTED,
    CheckResult,
    FileReport,
    Location,
    Message,
    Status,
    Verdict,
    WaivedBy,
)
from liquid.syntax.tokens import value_name

MAX_WARNINGS = 10
MAX_NAMES = 10
MAX_TRUSTED = 3  # values that get a line each
WIDEST_MARGIN = 80  # characters shown on either side of a place, in a very long line
WIDEST_ALSO = 40  # characters of a finding that is folded into another
WAIVED = {WaivedBy.COMMENT: "suppressed", WaivedBy.BASELINE: "in the baseline"}
_COUNTED = Status.REFUTED, Status.UNPROVED, Status.ASSUMED, Status.HANDLED, Status.UNSUPPORTED
_STYLES = {"bold": "1", "red": "1;31", "green": "1;32", "yellow": "1;33", "magenta": "1;35"}
_VERDICT_STYLES = {
    Verdict.SAFE: "green",
    Verdict.UNKNOWN: "yellow",
    Verdict.UNSAFE: "red",
    Verdict.ERROR: "red",
}
# Control characters in a file must not reach the terminal.
PRINTABLE = {code: "?" for code in (*range(32), *range(127, 160)) if chr(code) not in "\t\n"}


class Text:
    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def file(self, file: FileReport, statistics: bool = False) -> str:
        parts = [*self._findings(file), *self._types(file), *self._summary(file)]
        if statistics and file.statistics:
            parts += _statistics(file.statistics.seconds, file.statistics.counts)
        return self.errors(file.errors) + "".join(f"{part}\n" for part in parts)

    def errors(self, errors: Sequence[Message]) -> str:
        return "".join(f"{self._message(m.location, 'Error', 'red', m.text)}\n" for m in errors)

    def warnings(self, warnings: Sequence[Message]) -> str:
        return "".join(
            f"{self._message(m.location, 'Warning', 'magenta', m.text)}\n" for m in warnings
        )

    def _findings(self, file: FileReport) -> Iterator[str]:
        for finding, text in listed(file):
            style = "red" if isinstance(finding, CheckResult) else "yellow"
            yield self._message(finding.location, title(finding), style, text)
        for warning in file.warnings[:MAX_WARNINGS]:
            yield self._message(warning.location, "Warning", "magenta", warning.text)
        if len(file.warnings) > MAX_WARNINGS:
            yield f"{len(file.warnings) - MAX_WARNINGS} more warnings are in the JSON report.\n"

    def _message(self, at: Location, heading: str, style: str, text: str) -> str:
        place = f'File "{at.path}", line {at.line}, characters {at.column}-{at.column + at.length}:'
        lines = [self._styled(place, "bold")]
        before, marked, after = at.excerpt
        if len(before) > WIDEST_MARGIN:
            before = "..." + before[-WIDEST_MARGIN:]
        if len(marked) > WIDEST_MARGIN:
            marked, after = marked[:WIDEST_MARGIN], "..."
        if len(after) > WIDEST_MARGIN:
            after = after[:WIDEST_MARGIN] + "..."
        if before or marked or after:
            margin = f"{at.line} | "
            indent = "".join(c if c == "\t" else " " for c in margin + before)
            lines.append((margin + before + marked + after).translate(PRINTABLE))
            lines.append(indent + self._styled("^" * max(len(marked), 1), style))
        return "\n".join(
            [*lines, f"{self._styled(heading, style)}: {text.translate(PRINTABLE)}", ""]
        )

    def _types(self, file: FileReport) -> Iterator[str]:
        for each in file.types:
            yield f"val {self._styled(value_name(each.name), 'bold')} : {each.marked}"
        if file.types:
            yield ""

    def _summary(self, file: FileReport) -> Iterator[str]:
        verdict = self._styled(file.verdict, _VERDICT_STYLES[file.verdict])
        if file.errors:
            yield f"{file.path}: {verdict}"
            return
        safe = file.verdict is Verdict.SAFE
        assumptions = _shortened(file.assumptions)
        trusts = f", assuming {assumptions[0]}" if safe and assumptions else ""
        yield f"{file.path}: {verdict}{trusts} ({tally(file)})"
        if not file.complete and not file.checks:  # it may not even have been parsed
            return
        if len(file.tried) > 1 and any(check.status is Status.UNPROVED for check in file.checks):
            yield f"  tried: {', '.join(file.tried)}"
        for assumption in assumptions[safe:]:
            yield f"  {'also ' if safe else ''}assuming {assumption}"
        if file.compiler:
            yield f"  front end: ocaml {file.compiler}"
        yield f"  entries: {_names(file.entries) or 'none, only the top level runs'}"
        if file.helpers:
            yield f"  checked only for their callers here: {_names(file.helpers)}"

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour else text


def listed(file: FileReport) -> Iterator[tuple[CheckResult | Message, str]]:
    """The findings that are not waived, with their text. One stands for all of its cause."""
    yield from ((each, each.text) for each in file.unsupported if not each.waiver)
    checks = [each for each in file.findings if isinstance(each, CheckResult) and not each.waiver]
    leaders = {(check.kind, check.location) for check in checks if not check.same_cause_as}
    folded: dict[tuple[str, Location | None], list[str]] = defaultdict(list)
    for check in checks:
        folded[check.kind, check.same_cause_as].append(_also(check))
    for check in checks:
        if (check.kind, check.same_cause_as) not in leaders:
            also = folded.pop((check.kind, check.location), [])
            yield check, "\n  ".join([describe(check), *also])


def title(finding: CheckResult | Message) -> str:
    if isinstance(finding, Message):
        return "Unsupported"
    return f"{finding.status.capitalize()} ({finding.kind})"


def describe(finding: CheckResult | Message) -> str:
    if isinstance(finding, Message):
        return finding.text
    return "\n  ".join([finding.message, *_details(finding)])


def _details(check: CheckResult) -> Iterator[str]:
    if at := check.required_by:
        yield f"The type is declared in {at.path}, line {at.line}."
    if run := check.caught.run if check.caught else check.witness:
        if run.setup:
            first = "in a first file that the others open (`ocamlc -open`)"
            yield f"with, {first if run.files else 'before the file'}:"
            yield from (f"    {line}" for line in run.setup.splitlines())
        if not check.caught:  # or else the message has the call
            yield "it fails at the top level" if run.call == "()" else f"failing call: {run.call}"
        if run.files:
            last = ", then a file with the call" * (run.call != "()")
            yield f"linking {', '.join(run.files)}{last}"
        if run.values:
            yield f"where {', '.join(f'{name} = {value}' for name, value in run.values)}"
        if run.calls:
            steps = [f"{name} ({_line(at, check.location)})" for name, at in run.calls]
            yield f"by way of {', '.join(steps)}"
        if run.wrapped:
            yield "--ideal ignores failures by overflow."
        yield from (f"another failing call: {call}" for call in run.other_calls)


def _line(at: Location, seen_from: Location) -> str:
    return f"line {at.line}" + f" of {at.path}" * (at.path != seen_from.path)


def _also(check: CheckResult) -> str:
    at, code = check.location, check.location.excerpt[1]
    if len(code) > WIDEST_ALSO or at.end_line > at.line:
        code = code[:WIDEST_ALSO] + "..."
    place = f"line {at.line}, characters {at.column}-{at.column + at.length}"
    return f"also `{code}` ({place}), {check.status} for the same cause"


def tally(*files: FileReport) -> str:
    statuses = Counter(check.status for file in files for check in file.checks)
    total = statuses.total()
    statuses[Status.UNSUPPORTED] = sum(len(file.unsupported) for file in files)
    parts = [f"{total} check{'' if total == 1 else 's'}"]
    parts += [f"{statuses[each]} {each}" for each in _COUNTED if statuses[each]]
    waivers = Counter(each.waiver.by for file in files for each in file.findings if each.waiver)
    waived = [f"{waivers[by]} {word}" for by, word in WAIVED.items() if waivers[by]]
    return "; ".join(filter(None, [", ".join(parts), ", ".join(waived)]))


def _shortened(assumptions: Sequence[str]) -> Sequence[str]:
    """Puts the trusted values on one line, if there are several."""
    values = [each.removesuffix(TRUSTED) for each in assumptions if each.endswith(f"`{TRUSTED}")]
    if len(values) <= MAX_TRUSTED:
        return assumptions
    more = f" and {len(values) - MAX_NAMES} more" if len(values) > MAX_NAMES else ""
    others = [each for each in assumptions if not each.endswith(f"`{TRUSTED}")]
    return [f"{', '.join(values[:MAX_NAMES])}{more} do not fail", *others]


def _names(names: Sequence[str]) -> str:
    more = f", and {len(names) - MAX_NAMES} more" if len(names) > MAX_NAMES else ""
    return ", ".join(map(value_name, names[:MAX_NAMES])) + more


def _statistics(times: Mapping[str, float], counts: Mapping[str, int]) -> Iterator[str]:
    phases = [f"{name} {seconds * 1000:.1f} ms" for name, seconds in times.items()]
    yield f"  time: {', '.join(phases)}"
    yield (
        "  {unknowns} κs ({eliminated} eliminated, {weakened} weakened over {candidates} "
        "candidates), {clauses} clauses, {goals} goals, {queries} queries"
    ).format(**counts)
