"""A file's report as the protocol's diagnostics."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from liquid.render.text import describe
from liquid.report import CheckResult, FileReport, Location, Status, WaivedBy, kind_of, status_of

_SEVERITIES = {
    Status.REFUTED: Severity.Error,
    Status.UNPROVED: Severity.Warning,
    Status.UNSUPPORTED: Severity.Warning,
    Status.ASSUMED: Severity.Hint,
}
_TOP = types.Range(types.Position(0, 0), types.Position(0, 0))
_Related = list[tuple[Location, str]]


def diagnostics(
    report: FileReport, path: str, locate: Callable[[Location], types.Location]
) -> list[types.Diagnostic]:
    """`path` is the program or a side file. The program also shows what is wrong in the others."""
    found = []
    for at, text, severity, code, related in _findings(report):
        if at.path == path:
            place = locate(at).range
        elif path == report.path:
            place, related = _TOP, [(at, text), *related]
            text = f"{at.path}, line {at.line}: {text}"
        else:
            continue
        others = [types.DiagnosticRelatedInformation(locate(each), why) for each, why in related]
        found.append(
            types.Diagnostic(
                place, text, severity, code, source="liquid", related_information=others or None
            )
        )
    return found


def fault(message: str) -> types.Diagnostic:
    return types.Diagnostic(_TOP, message, Severity.Error, "fault", source="liquid")


def _findings(report: FileReport) -> Iterator[tuple[Location, str, Severity, str, _Related]]:
    """A comment hides a finding, and the baseline makes a hint of it."""
    yield from ((each.location, each.text, Severity.Error, "error", []) for each in report.errors)
    assumed = [check for check in report.checks if check.status is Status.ASSUMED]
    for each in (*report.findings, *assumed):
        severity, status = _SEVERITIES[status_of(each)], str(status_of(each))
        if each.waiver and each.waiver.by is WaivedBy.COMMENT:
            continue
        if each.waiver:
            severity, status = Severity.Hint, f"{status}, in the baseline"
        related = _related(each) if isinstance(each, CheckResult) else []
        yield each.location, f"{status}: {describe(each)}", severity, kind_of(each), related
    for warning in report.warnings:
        yield warning.location, warning.text, Severity.Information, "warning", []


def _related(check: CheckResult) -> _Related:
    run = check.caught.run if check.caught else check.witness
    related = [(at, f"by way of {name}") for name, at in (run.calls if run else ())]
    if check.required_by:
        related.append((check.required_by, "the type is declared here"))
    return related
