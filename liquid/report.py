"""The result of checking, as plain data. Text, JSON and the Python API all show this."""

from __future__ import annotations

from liquid.record import Record
from liquid.source import Span, readable

EXIT_STATUS = {"safe": 0, "unsafe": 1, "unknown": 1, "error": 2}


class Plain(Record):
    """Compared by value."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))


class Location(Plain):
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


class Message(Plain):
    text: str
    location: Location


class Witness(Plain):
    """A run that was executed and failed: `setup`, then the file, then `let _ = (call)`.

    With `files`, `setup` is a first file that the others open, and the call is in a last one.
    """

    setup: str
    call: str
    values: tuple[tuple[str, str], ...]  # of some variables at the failure
    calls: tuple[tuple[str, Location], ...]  # that lead to it, outermost first
    wrapped: bool  # whether it fails because an integer wrapped around
    files: tuple[str, ...] = ()  # in the order of linking, if the program has several


class Caught(Plain):
    """A run on which a check fails, but which a handler keeps from ending in that failure."""

    run: Witness
    handler: Location  # the whole `try` or `match`


class CheckResult(Plain):
    kind: str  # index, range, size, divisor, assert, match, argument or spec
    status: str  # proved, assumed, handled, unproved or refuted
    unchecked: bool  # an `unsafe_*` operation, which OCaml does not test at run time
    location: Location
    message: str
    required_by: Location | None = None  # the `val` behind a spec check
    assumptions: tuple[str, ...] = ()  # what it trusts, if it is assumed
    witness: Witness | None = None
    caught: Caught | None = None  # only if it is unproved
    same_cause_as: Location | None = None  # of the finding of its kind and file that stands for it


class ValueType(Plain):
    name: str
    ml: str
    refined: str
    ideal_only: bool  # it holds over unbounded integers and total orders, but not as OCaml runs


class Statistics(Plain):
    seconds: dict[str, float]  # of CPU time, by phase
    counts: dict[str, int]
    rungs: tuple[str, ...]  # those that proved something


class Outcome(Plain):
    """What was found in one slice of a program."""

    checks: tuple[CheckResult, ...]
    unreachable: tuple[Location, ...] = ()  # of checks that hold only because no run gets to them
    idle: tuple[Message, ...] = ()  # about the qualifiers of which it made no use
    tried: tuple[str, ...] = ()
    statistics: Statistics | None = None
    deep: bool = False  # whether its proof relates the parts of data
    certificate: str = ""
    timed_out: bool = False


class FileReport(Plain):
    path: str
    checks: tuple[CheckResult, ...] = ()
    entries: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # top-level functions that are proved only for their callers here
    assumptions: tuple[str, ...] = ()
    types: tuple[ValueType, ...] = ()
    errors: tuple[Message, ...] = ()
    unsupported: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    tried: tuple[str, ...] = ()  # the rungs of the ladder
    statistics: Statistics | None = None
    certificate: str = ""  # SMT-LIB, if it was asked for; the first file of a program has it all

    @property
    def verdict(self) -> str:
        if self.errors:
            return "error"
        statuses = {check.status for check in self.checks}
        if "refuted" in statuses:
            return "unsafe"
        return "unknown" if "unproved" in statuses or self.unsupported else "safe"


class Report(Plain):
    files: tuple[FileReport, ...]

    @property
    def safe(self) -> bool:
        return all(file.verdict == "safe" for file in self.files)

    @property
    def exit_status(self) -> int:
        return max([EXIT_STATUS[file.verdict] for file in self.files], default=0)
