"""A report as SARIF 2.1.0. Section numbers are those of the OASIS standard."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote

from liquid import __version__
from liquid.base.source import Source, readable
from liquid.render.text import describe, title
from liquid.report import (
    KINDS,
    CheckResult,
    FileReport,
    Location,
    Message,
    Report,
    Status,
    Waiver,
    kind_of,
    status_of,
)

Json = dict[str, object]
Fingerprints = Callable[[FileReport, Source], list[str]]  # of its items
SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
ROOT = "SRCROOT"


def render(report: Report, read: Callable[[str], Source], fingerprints: Fingerprints) -> str:
    run = _Run(read, fingerprints).of(report)
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


class _Run:
    def __init__(self, read: Callable[[str], Source], fingerprints: Fingerprints) -> None:
        self._read = cache(read)
        self._fingerprints = fingerprints

    def of(self, report: Report) -> Json:
        rules = [{"id": kind, "shortDescription": _text(f"{k}.")} for kind, k in KINDS.items()]
        invocation = {
            "executionSuccessful": all(file.complete for file in report.files),
            "exitCode": report.exit_status,
            "toolExecutionNotifications": list(self._notifications(report)),
        }
        return {
            "tool": {"driver": {"name": "liquid", "version": __version__, "rules": rules}},
            "invocations": [invocation],
            "originalUriBaseIds": {ROOT: {"uri": Path.cwd().as_uri().removesuffix("/") + "/"}},
            "columnKind": "utf16CodeUnits",
            "results": [each for file in report.files for each in self._results(file)],
        }

    def _notifications(self, report: Report) -> Iterator[Json]:
        notes = [("error", each) for file in report.files for each in file.errors]
        notes += [("warning", each) for file in report.files for each in file.warnings]
        for level, each in notes + [("warning", each) for each in report.warnings]:
            locations = [self._location(each.location)]
            yield {"level": level, "message": _text(each.text), "locations": locations}

    def _results(self, file: FileReport) -> Iterator[Json]:
        if findings := set(file.findings):
            marks = self._fingerprints(file, self._read(file.path))
            for each, mark in zip(file.items, marks, strict=True):
                if each in findings:
                    yield self._result(each, mark)

    def _result(self, finding: CheckResult | Message, fingerprint: str) -> Json:
        result: Json = {
            "ruleId": kind_of(finding),
            "ruleIndex": list(KINDS).index(kind_of(finding)),
            "level": "error" if status_of(finding) is Status.REFUTED else "warning",
            "message": _text(f"{title(finding)}: {describe(finding)}"),
            "locations": [self._location(finding.location)],
            "partialFingerprints": {"liquidSite/v1": fingerprint},
            # Every result has the array, or none does (3.27.23).
            "suppressions": [self._suppression(finding.waiver)] if finding.waiver else [],
            "properties": {"status": status_of(finding)},
        }
        if isinstance(finding, Message):
            return result
        if at := finding.required_by:
            result["relatedLocations"] = [self._location(at, "The type is declared here.")]
        if finding.witness and finding.witness.calls:
            steps = [*finding.witness.calls, ("It fails here.", finding.location)]
            flow = [{"location": self._location(at, text)} for text, at in steps]
            result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
        return result

    def _suppression(self, waiver: Waiver) -> Json:
        if not waiver.location:
            return {"kind": "external", "justification": "It is in the baseline."}
        comment = self._location(waiver.location)
        return {"kind": "inSource", "justification": waiver.reason, "location": comment}

    def _location(self, at: Location, text: str = "") -> Json:
        place = {"artifactLocation": _artifact(at.path), "region": self._region(at)}
        return {"physicalLocation": place, **({"message": _text(text)} if text else {})}

    def _region(self, at: Location) -> Json:
        """Columns count from 1, and the end is the column after the last."""
        before, marked, _ = at.excerpt
        region: Json = {
            "startLine": at.line,
            "startColumn": _column(before),
            "endLine": at.end_line,
        }
        if at.end_line == at.line:
            region["endColumn"] = _column(before + marked)
        elif (source := self._read(at.path)).text:
            region["endColumn"] = _column(readable(source.line(at.end_line)[: at.end_column]))
        return region


def _column(before: str) -> int:
    return len(before.encode("utf-16-le")) // 2 + 1


def _artifact(path: str) -> Json:
    file = Path(os.path.abspath(path))
    if not file.is_relative_to(Path.cwd()):
        return {"uri": file.as_uri()}
    return {"uri": quote(os.fsencode(file.relative_to(Path.cwd()).as_posix())), "uriBaseId": ROOT}


def _text(text: str) -> Json:
    """A single brace would start a placeholder (3.11.5), and `[a](b)` is a link (3.11.6)."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
