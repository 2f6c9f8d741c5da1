"""The result of checking, as plain data. Text, JSON and the Python API all show this."""

from __future__ import annotations

from typing import assert_never

from liquid.base.diagnostics import Diagnostic
from liquid.base.record import Record, Tag
from liquid.base.source import Span, readable
from liquid.options import FrontEnd

MARK = "liquid-ignore"  # starts a comment that suppresses a finding
IDEAL_ONLY = "  (* in the ideal model only *)"


class Kind(Tag):
    """What a check guards against."""

    INDEX = "index"
    RANGE = "range"
    SIZE = "size"
    DIVISOR = "divisor"
    ASSERT = "assert"
    MATCH = "match"
    ARGUMENT = "argument"
    SPEC = "spec"
    UNSUPPORTED = "unsupported"  # of a finding that is no check
    OVERFLOW = "overflow"  # of a side condition, which is never reported


class Status(Tag):
    """What became of a check, from best to worst."""

    PROVED = "proved"
    HANDLED = "handled"
    ASSUMED = "assumed"
    UNSUPPORTED = "unsupported"  # of a finding that is no check
    UNPROVED = "unproved"
    REFUTED = "refuted"


class Verdict(Tag):
    """What became of a file, from best to worst."""

    SAFE = "safe"
    UNKNOWN = "unknown"
    UNSAFE = "unsafe"
    ERROR = "error"

    @property
    def exit_status(self) -> int:
        match self:
            case Verdict.SAFE:
                return 0
            case Verdict.UNKNOWN | Verdict.UNSAFE:
                return 1
            case Verdict.ERROR:
                return BAD_INPUT
        assert_never(self)


class WaivedBy(Tag):
    COMMENT = "comment"
    BASELINE = "baseline"


TRUSTED = " does not fail"  # follows the name of a value, as an assumption
BAD_INPUT, INTERNAL_FAULT = 2, 3  # exit statuses
FAILING = (Status.REFUTED, Status.UNPROVED)  # the statuses that make a check a finding
KINDS = {
    Kind.INDEX: "An array, string, bytes or Bigarray access is out of bounds",
    Kind.RANGE: "A range given to sub, blit, fill or the like is invalid",
    Kind.SIZE: "A size given to Array.make or the like is negative",
    Kind.DIVISOR: "A divisor is zero",
    Kind.ASSERT: "An assertion is false",
    Kind.MATCH: "No pattern matches",
    Kind.ARGUMENT: "A library function gets an invalid argument",
    Kind.SPEC: "A value does not have its declared type",
    Kind.UNSUPPORTED: "Some code is not checked",
}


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
        end = column + length
        excerpt = readable(text[:column]), readable(text[column:end]), readable(text[end:])
        return Location(source.path, line, column, *source.position(span.end), length, excerpt)


class Waiver(Plain):
    """Why a finding does not fail the run. It is no less a finding."""

    by: WaivedBy
    reason: str = ""
    location: Location | None = None  # of the comment


class Message(Plain):
    text: str
    location: Location
    waiver: Waiver | None = None  # only of something unsupported
    internal: bool = False  # only of an error: it is a fault of liquid itself

    @staticmethod
    def of(diagnostic: Diagnostic) -> Message:
        return Message(diagnostic.message, Location.of(diagnostic.span), None, diagnostic.internal)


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
    other_calls: tuple[str, ...] = ()  # that fail at the same check, with the same setup


class Caught(Plain):
    """A run on which a check fails, but which a handler keeps from ending in that failure."""

    run: Witness
    handler: Location  # the whole `try` or `match`


class CheckResult(Plain):
    kind: Kind
    status: Status
    unchecked: bool  # an `unsafe_*` operation, which OCaml does not test at run time
    location: Location
    message: str
    required_by: Location | None = None  # the `val` behind a spec check
    assumptions: tuple[str, ...] = ()  # what it trusts, if it is assumed
    witness: Witness | None = None
    caught: Caught | None = None  # only if it is unproved
    same_cause_as: Location | None = None  # of the finding of its kind and file that stands for it
    waiver: Waiver | None = None
    undecided: bool = False  # it is unproved since the time ran out, which is one finding for all


class ValueType(Plain):
    name: str
    ml: str
    refined: str
    ideal_only: bool  # it holds over unbounded integers and total orders, but not as OCaml runs
    location: Location  # of the name, where it is defined

    @property
    def marked(self) -> str:
        return self.refined + IDEAL_ONLY * self.ideal_only


class Hover(Plain):
    location: Location
    text: str  # as in `i : {v:int | 0 <= v}`


class Statistics(Plain):
    seconds: dict[str, float]  # of CPU time, by phase
    counts: dict[str, int]
    strategies: tuple[str, ...]  # those that proved something


class Refinement(Plain):
    """What a slice can say of a `ValueType`."""

    file: int  # its index in the program
    name: str
    text: str
    ideal_only: bool


class Description(Plain):
    """A slice's types and hovers. Each is empty if not asked for, and None after a timeout."""

    types: tuple[Refinement, ...] | None = ()
    hovers: tuple[Hover, ...] | None = ()


class Outcome(Plain):
    """What was found in one slice of a program."""

    checks: tuple[CheckResult, ...]
    unreachable: tuple[Location, ...] = ()  # of checks that hold only because no run gets to them
    idle: tuple[Message, ...] = ()  # about the qualifiers of which it made no use
    tried: tuple[str, ...] = ()
    statistics: Statistics | None = None
    relational: bool = False  # whether its proof relates the parts of data
    certificate: str = ""
    saw_failure: bool = False  # a run of it failed, so what is said depends on the other slices
    called: tuple[int, ...] = ()  # the functions in doubt that a run may call, by their numbers
    timed_out: bool = False
    description: Description = Description()


class FileReport(Plain):
    path: str
    checks: tuple[CheckResult, ...] = ()
    entries: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # functions, functors and mutable values that are no entries
    assumptions: tuple[str, ...] = ()
    types: tuple[ValueType, ...] = ()
    errors: tuple[Message, ...] = ()
    unsupported: tuple[Message, ...] = ()
    warnings: tuple[Message, ...] = ()
    tried: tuple[str, ...] = ()  # the strategies and richer encodings, in order
    statistics: Statistics | None = None
    certificate: str = ""  # SMT-LIB, if it was asked for; the first file of a program has it all
    hovers: tuple[Hover, ...] = ()  # of each variable's binding, in order, if they were asked for
    compiler: str | None = None  # the version of OCaml, if its front end was used

    @property
    def front_end(self) -> FrontEnd:
        return FrontEnd.OCAML if self.compiler else FrontEnd.BUILTIN

    @property
    def verdict(self) -> Verdict:
        if self.errors:
            return Verdict.ERROR
        statuses = {check.status for check in self.checks}
        if Status.REFUTED in statuses:
            return Verdict.UNSAFE
        return Verdict.UNKNOWN if Status.UNPROVED in statuses or self.unsupported else Verdict.SAFE

    @property
    def items(self) -> list[CheckResult | Message]:
        """The checks, and then what is unsupported."""
        return [*self.checks, *self.unsupported]

    @property
    def findings(self) -> list[CheckResult | Message]:
        """What keeps a file without errors from being safe, waived or not."""
        failing = [each for each in self.checks if each.status in FAILING and not each.undecided]
        return [*failing, *self.unsupported]

    @property
    def complete(self) -> bool:
        """False after an error or a timeout, which is unsupported at no place in particular."""
        return not self.errors and all(each.location.length for each in self.unsupported)

    @property
    def faulted(self) -> bool:
        return any(each.internal for each in self.errors)

    @property
    def exit_status(self) -> int:
        if self.faulted:
            return INTERNAL_FAULT
        waived = not self.errors and all(each.waiver for each in self.findings)
        return 0 if waived else self.verdict.exit_status


class Report(Plain):
    files: tuple[FileReport, ...]
    warnings: tuple[Message, ...] = ()  # those about none of the files

    @property
    def safe(self) -> bool:
        return all(file.verdict is Verdict.SAFE for file in self.files)

    @property
    def exit_status(self) -> int:
        return max([file.exit_status for file in self.files], default=0)


def kind_of(finding: CheckResult | Message) -> Kind:
    return finding.kind if isinstance(finding, CheckResult) else Kind.UNSUPPORTED


def status_of(finding: CheckResult | Message) -> Status:
    return finding.status if isinstance(finding, CheckResult) else Status.UNSUPPORTED
