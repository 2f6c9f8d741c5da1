"""Putting the outcomes of a program's slices together, into a report for each of its files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

from liquid.base.clock import OutOfTime
from liquid.base.diagnostics import Diagnostic
from liquid.base.record import replaced
from liquid.base.source import Source, Span
from liquid.core.datatypes import is_mutable
from liquid.driver.outcomes import Decided, Reporter, messages
from liquid.driver.program import Program
from liquid.driver.units import Unit
from liquid.options import Options
from liquid.report import (
    TRUSTED,
    CheckResult,
    FileReport,
    Hover,
    Location,
    Message,
    Outcome,
    Statistics,
    Status,
    ValueType,
)
from liquid.specs.library_files import is_built_in
from liquid.typed import tree as typed
from liquid.typed.types import Arrow, representation
from liquid.typed.walk import nodes

MAX_RANGES = 8  # of lines, in the message of a timeout
MAX_PATHS = 3  # in an assumption
GENERATED = "generated code does not fail"
_UNREACHABLE = "no run from the entries reaches this, so its checks hold vacuously"
NO_RACES = "no two threads or handlers change one of the library's containers at once"


class Assembler:
    """Makes the report of a file, from at least the slices that concern it."""

    def __init__(self, program: Program, reporter: Reporter) -> None:
        self._program, self._reporter = program, reporter
        spare = list(_spare(program))
        self._spare = {Location.of(each.span) for each in spare}
        self._externals = _externals(program)
        self._open = {binder for each in program.entries.values() for binder in each.values()}
        self._open.update(spare)

    def reports(self, slices: Decided, units: Sequence[Unit]) -> dict[Unit, FileReport]:
        program, spare, externals = self._program, self._spare, self._externals
        outcomes = [outcome for _, outcome in slices]
        checks: dict[Unit | None, list[CheckResult]] = defaultdict(list)
        for check in _checks(slices):
            if check.location in spare and check.status is Status.PROVED:
                continue
            if not program.owner(check.location.path) and check.status is not Status.PROVED:
                check = _at_declaration(check)
            checks[program.owner(check.location.path)].append(check)
        exposures = messages([each for unit in units for each in _exposures(unit)])
        places = [{each.location for each in outcome.idle} for outcome in outcomes]
        first = outcomes[0].idle if outcomes else ()
        idle = [each for each in first if all(each.location in own for own in places)]
        warnings: dict[Unit | None, list[Message]] = defaultdict(list)
        for warning in (*exposures, *idle, *_unreachable(outcomes)):
            if warning.location not in spare:
                warnings[program.owner(warning.location.path)].append(warning)
        late = {
            unit
            for slice, outcome in slices
            if outcome.timed_out
            for unit, own in slice.definitions.items()
            if own or len(slices) == 1 or program.options.types
        }
        types: dict[Unit, tuple[ValueType, ...]] = {}
        hovers: dict[Unit, tuple[Hover, ...]] = {}
        if not late and (program.options.types or program.options.hovers):
            try:
                types, hovers = self._reporter.gather(program, slices)
            except OutOfTime:
                late = set(program.units)
        statistics = None if late else _statistics(program, slices)
        reports = {}
        for unit in units:
            trusted = [each for check in checks[unit] for each in check.assumptions]
            trusted += [
                f"`{each.name}`{TRUSTED}"
                for each in externals[unit]
                if not each.declared and not is_built_in(each.primitive)
            ]
            trusted += [
                f"`{e.copied_as}` is the library's `{e.name}`"
                for e in externals[unit]
                if e.copied_as
            ]
            trusted += _unlisted(unit, program)
            trusted += [NO_RACES] if program.core.sharing else []
            timeout = [_too_late(unit.path, program.options, checks[unit])] if unit in late else []
            report = FileReport(
                unit.path,
                tuple(sorted(checks[unit], key=lambda c: (c.location.line, c.location.column))),
                tuple(filter(unit.shows, program.entries[unit])),
                _helpers(unit, program, self._open),
                tuple(dict.fromkeys(trusted)),
                types.get(unit, ()),
                (),
                messages([*unit.typed.unsupported, *timeout]),
                (*messages(unit.warnings), *warnings[unit]),
                tuple({strategy: None for each in outcomes for strategy in each.tried}),
                statistics,
                "".join([each.certificate for each in outcomes if unit is program.units[0]]),
                hovers.get(unit, ()),
                unit.compiler,
            )
            reports[unit] = report
        return reports


def rejected(unit: Unit) -> FileReport:
    assert unit.error
    errors, warnings = (Message.of(unit.error),), messages(unit.warnings)
    return FileReport(unit.path, errors=errors, warnings=warnings, compiler=unit.compiler)


def unreached(path: str, options: Options) -> FileReport:
    """The report of a file whose checks were not even found in time."""
    return FileReport(path, unsupported=messages([_too_late(path, options, [])]))


def _checks(slices: Decided) -> list[CheckResult]:
    """A check that several slices have has the gravest of their statuses."""
    copied = {
        Location.of(check.span)
        for copy in {each for slice, _ in slices for each in slice.copies}
        for check in copy.checks
    }
    found: dict[Hashable, CheckResult] = {}
    for number, (_, outcome) in enumerate(slices):
        seen = Counter[Hashable]()
        for check in outcome.checks:
            place = check.kind, check.location
            seen[place] += 1
            key = place, seen[place], None if check.location in copied else number
            found[key] = max(found.get(key, check), check, key=_gravity)
    return list(found.values())


def _at_declaration(check: CheckResult) -> CheckResult:
    """Code with no report here may break a precondition, whose `val` then gets the finding."""
    message = f"in unchecked code from {check.location.path}, {check.message}"
    return replaced(check, location=check.required_by or check.location, message=message)


def _gravity(check: CheckResult) -> tuple[int, int]:
    return list(Status).index(check.status), len(check.assumptions)


def _unreachable(outcomes: Sequence[Outcome]) -> list[Message]:
    """A warning for each line with checks that no slice reaches."""
    places = [place for each in outcomes for place in each.unreachable]
    alive: set[Location] = set()  # in some other slice
    for each in outcomes if places else ():
        alive |= {check.location for check in each.checks}.difference(each.unreachable)
    lines = {(place.path, place.line): place for place in reversed(places) if place not in alive}
    return [Message(_UNREACHABLE, lines[line]) for line in sorted(lines)]


def _too_late(path: str, options: Options, checks: Sequence[CheckResult]) -> Diagnostic:
    message = f"the time limit of {options.time_limit:g} s ran out"
    if count := sum(check.undecided for check in checks):
        message += f" with {count} check{'s' * (count != 1)} not decided, in {_lines(checks)}"
    return Diagnostic(f"{message}; --timeout sets it", Span(Source(path, b""), 0, 0))


def _lines(checks: Sequence[CheckResult]) -> str:
    """The lines of the undecided checks, as ranges. A line of only decided ones ends a range."""
    undecided = {check.location.line for check in checks if check.undecided}
    lines = sorted({check.location.line for check in checks})
    runs = [list(run) for wanted, run in groupby(lines, undecided.__contains__) if wanted]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs]
    more = " and later ones" * (len(ranges) > MAX_RANGES)
    return f"line{'s' * (len(undecided) > 1)} {', '.join(ranges[:MAX_RANGES])}{more}"


def _exposures(unit: Unit) -> Iterator[Diagnostic]:
    """Says why a value that is no entry has to bear any use."""
    entries = unit.typed.exported.values() if unit.public else ()
    for cause, binders in unit.exposed.items():
        if values := [each for each in binders if each not in entries]:
            names = ", ".join([f"`{each.name}`" for each in values])
            text = f"{cause}, so it is taken to use these in any way: {names}"
            yield Diagnostic(text, values[0].span)


def _unlisted(unit: Unit, program: Program) -> list[str]:
    """What is trusted of the code that it runs, and whose checks are in no report."""
    running = [unit, *program.runs_after[unit]]
    trusting = [each for each in running if any(d.trusts for d in program.definitions[each])]
    paths = [each.path for each in trusting if not each.listed and not each.generated]
    shown = (
        ", ".join(paths) if len(paths) <= MAX_PATHS else f"{paths[0]} or {len(paths) - 1} others"
    )
    found = [f"nothing fails in {shown}, which this run does not check"] if paths else []
    return found + [GENERATED] * (len(paths) < len(trusting))


def _spare(program: Program) -> Iterator[typed.Binder]:
    """The definitions that were made in case a primitive is an entry, where it is not."""
    for unit, entries in program.entries.items():
        exported = unit.typed.exported
        yield from [exported[n] for n in unit.typed.used if n in exported and n not in entries]


def _helpers(unit: Unit, program: Program, open: set[typed.Binder]) -> tuple[str, ...]:
    entries = open.union(*unit.exposed.values()) if unit.exposed else open
    defined = [binder for each in program.definitions[unit] for binder in each.uses if binder]
    inner = [each for each in defined if each.name and each not in entries and not each.declared]
    inner = [each for each in inner if not each.span.source.generated]
    names = [
        b.name for b in inner if isinstance(representation(b.type), Arrow) or is_mutable(b.type)
    ]
    return tuple(dict.fromkeys([*names, *unit.typed.applied_functors]))


def _externals(program: Program) -> dict[Unit, Sequence[typed.External]]:
    """The externals that each file uses."""
    if len(program.units) == 1 or all(
        e.declared and not e.copied_as for e in program.core.externals
    ):
        return dict.fromkeys(program.units, program.core.externals)
    found: dict[Unit, list[typed.External]] = {unit: [] for unit in program.units}
    for unit in program.units:
        for node in nodes(unit.typed.items):
            if isinstance(node, typed.Variable) and isinstance(node.target, typed.External):
                found[program.owner(node.span.source.path) or unit].append(node.target)
    return dict(found)


def _statistics(program: Program, slices: Decided) -> Statistics:
    seconds, counts, strategies = Counter(program.seconds), Counter[str](), dict[str, None]()
    for _, outcome in slices:
        assert outcome.statistics
        seconds.update(outcome.statistics.seconds)
        counts.update(outcome.statistics.counts)
        strategies.update(dict.fromkeys(outcome.statistics.strategies))
    return Statistics(dict(seconds), dict(counts), tuple(strategies))
