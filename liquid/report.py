"""The result of checking, as plain data. Text, JSON and the Python API all show this."""

from __future__ import annotations

from liquid.record import Record
from liquid.source import Span, readable

EXIT_STATUS = {"safe": 0, "unsafe": 1, "unknown": 1, "error": 2}


class Location(Record):
    """Lines count from 1 and columns from 0, in bytes."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    length: int  # in bytes
    excerpt: tuple[str, str, str]  # its first line: what comes before it, itself, and what after

    @staticmethod
    def of(span: Span) -> Location:
        source, length = span.source, span.end - span.start
        line, column = source.position(span.start)
        text = source.line(line)
        before, marked, after = (
            text[:column],
            text[column : column + length],
            text[column + length :],
        )
        excerpt = readable(before), readable(marked), readable(after)
        return Location(source.path, line, column, *source.position(span.end), length, excerpt)


class Message(Record):
    text: str
    location: Location


class CheckResult(Record):
    kind: str  # index, range, size, divisor, assert, match, argument or spec
    status: str  # proved, assumed, handled or unproved
    unchecked: bool  # an `unsafe_*` operation, which OCaml does not test at run time
    location: Location
    message: str
    required_by: Location | None = None  # the `val` behind a spec check


class ValueType(Record):
    name: str
    ml: str
    refined: str


class Statistics(Record):
    seconds: dict[str, float]  # of CPU time, by phase
    counts: dict[str, int]


class FileReport(Record):
    path: str
    checks: tuple[CheckResult, ...] = ()
    entries: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # top-level functions that are proved only for their callers here
    assumptions: tuple[str, ...] = ()
    types: tuple[ValueType, ...] = ()
    errors: tuple[Message, ...] = ()
    unsupported: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    statistics: Statistics | None = None

    @property
    def verdict(self) -> str:
        if self.errors:
            return "error"
        unproved = any(check.status == "unproved" for check in self.checks)
        return "unknown" if unproved or self.unsupported else "safe"


class Report(Record):
    files: tuple[FileReport, ...]

    @property
    def safe(self) -> bool:
        return all(file.verdict == "safe" for file in self.files)

    @property
    def exit_status(self) -> int:
        return max([EXIT_STATUS[file.verdict] for file in self.files], default=0)
