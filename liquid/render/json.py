"""A report as JSON."""

from __future__ import annotations

import json

from liquid.report import CheckResult, FileReport, Location, Message, Report, Waiver, Witness


def render(report: Report, statistics: bool) -> str:
    fields = {"files": [_file(file, statistics) for file in report.files]}
    if report.warnings:
        fields["warnings"] = [_message(each) for each in report.warnings]
    return json.dumps(fields) + "\n"


def _file(file: FileReport, statistics: bool) -> dict[str, object]:
    fields: dict[str, object] = {
        "path": file.path,
        "verdict": file.verdict,
        "front_end": file.front_end,
        "compiler": file.compiler,
        "entries": file.entries,
        "helpers": file.helpers,
        "assumptions": file.assumptions,
        "errors": [_message(each) for each in file.errors],
        "unsupported": [_message(each) for each in file.unsupported],
        "warnings": [_message(each) for each in file.warnings],
        "types": [
            {"name": t.name, "ml": t.ml, "refined": t.refined, "ideal_only": t.ideal_only}
            for t in file.types
        ],
        "tried": file.tried,
        "checks": [_check(each) for each in file.checks],
    }
    if statistics and file.statistics:
        fields["stats"] = {
            "seconds": file.statistics.seconds,
            **file.statistics.counts,
            "rungs": file.statistics.strategies,
        }
    return fields


def _check(check: CheckResult) -> dict[str, object]:
    fields: dict[str, object] = {
        "kind": check.kind,
        "status": check.status,
        "unchecked": check.unchecked,
        **_location(check.location),
        "message": check.message,
    }
    if check.required_by:
        fields["required_by"] = _location(check.required_by)
    if check.assumptions:
        fields["assumptions"] = check.assumptions
    if check.witness:
        fields["witness"] = _run(check.witness)
    if caught := check.caught:
        fields["caught"] = {**_run(caught.run), "handler": _location(caught.handler)}
    if check.undecided:
        fields["undecided"] = True
    if check.same_cause_as:
        fields["same_cause_as"] = _location(check.same_cause_as)
    return fields | _waiver(check.waiver)


def _run(witness: Witness) -> dict[str, object]:
    fields: dict[str, object] = {
        "setup": witness.setup,
        "call": witness.call,
        "values": dict(witness.values),
        "calls": [{"function": name, **_location(at)} for name, at in witness.calls],
        "wrapped": witness.wrapped,
    }
    if witness.files:
        fields["files"] = witness.files
    if witness.other_calls:
        fields["other_calls"] = witness.other_calls
    return fields


def _message(message: Message) -> dict[str, object]:
    fields = {**_location(message.location), "message": message.text} | _waiver(message.waiver)
    return fields | {"internal": True} if message.internal else fields


def _waiver(waiver: Waiver | None) -> dict[str, object]:
    if not waiver:
        return {}
    comment = {"reason": waiver.reason, **_location(waiver.location)} if waiver.location else {}
    return {"waiver": {"by": waiver.by, **comment}}


def _location(at: Location) -> dict[str, object]:
    return {
        "path": at.path,
        "line": at.line,
        "column": at.column,
        "end_line": at.end_line,
        "end_column": at.end_column,
    }
