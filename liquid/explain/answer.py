"""`liquid explain`: the checks at one place, and all that is said of them."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from liquid.base.diagnostics import InputError
from liquid.base.files import file_error
from liquid.base.record import Record
from liquid.base.source import Source, Span
from liquid.driver import inputs
from liquid.driver.attempt import Attempt
from liquid.driver.front_ends import load
from liquid.driver.program import Program, Slice
from liquid.driver.results import rejected
from liquid.driver.run import each_file
from liquid.driver.schedule import analyse
from liquid.driver.slices import Slices
from liquid.driver.steps import Reach
from liquid.driver.strategy import Verification
from liquid.driver.units import deep_recursion
from liquid.explain import reporter
from liquid.explain.failures import where_it_was_lost
from liquid.explain.fixes import fixes
from liquid.explain.places import Places, line_of, listed
from liquid.explain.proofs import reliance, why_it_holds
from liquid.logic.horn import Check
from liquid.options import Options
from liquid.report import FAILING, CheckResult, FileReport, Kind, Location, Status
from liquid.typed import tree as typed
from liquid.typed.tree import Binder

_OVERFLOW = "It holds in the ideal model, where integers are unbounded and orders are total:"


class Question(Record):
    path: str
    line: int
    column: int | None  # from 0, in bytes, as in the reports
    others: Sequence[str]  # the files and folders that it is checked with


class Answer(Record):
    checks: list[tuple[CheckResult, list[str]]]
    closing: list[list[str]]  # paragraphs about them all


def answer(question: Question, options: Options) -> Answer:
    """Raises `InputError` if the program has an error, or the place has nothing to explain."""
    paths = {os.path.realpath(each): each for each in inputs.programs(question.others, options)}
    paths[os.path.realpath(question.path)] = question.path
    project = load([*paths.values()], options)
    (unit,) = [each for each in project.units if each.path == question.path]
    if unit.error:
        raise InputError(unit.error.message, unit.error.span)

    def recheck(edited: Mapping[str, bytes]) -> list[FileReport]:
        again = load([*paths.values()], options, edited)
        group = {each.path for each in project.group(unit)}
        again.units = [each for each in again.units if each.path in group]
        return list(each_file(again, lambda program: analyse(program, reporter), rejected))

    with deep_recursion(unit.path):
        line = _line(unit.given.program, question.line)
        program = Program(project.group(unit), options)
        reports, helpers = analyse(program, reporter), _helpers(program.whole())
        slice = _slice_with(line, program)
        verification = Verification(slice)
        results = {(r.kind, r.unchecked, r.location): r for file in reports for r in file.checks}
        everything = list(verification.proofs.deciding)
        checks = _chosen(everything, line, question.column)
        defined = [each for each in helpers if _within(each.span, line) and not checks]
        if not checks and not defined:
            raise _nothing_at(line, question, everything, unit.typed)
        statuses = {c: results[c.kind, c.unchecked, Location.of(c.span)] for c in everything}
        explainer = _Explainer(verification, line.source)
        places = explainer.places(verification.proofs.best)
        found = Answer([(statuses[c], explainer.check(c, statuses[c])) for c in checks], [])
        for helper, body in helpers.items():
            inside = [c for c in everything if _within(c.span, body)]
            held = [c for c in inside if statuses[c].status in (Status.PROVED, Status.ASSUMED)]
            if held and (helper in defined or any(each in held for each in checks)):
                found.closing.append(explainer.reliance(helper, held))
            failed = [c.span for c in inside if statuses[c].status in FAILING]
            if helper in defined and failed:
                note = f"`{helper.name}` has checks that are not proved, on {places.lines(failed)}."
                found.closing.append([note])
        if not checks and not found.closing:
            raise _nothing_at(line, question, everything, unit.typed)
        if failing := [c for c in checks if statuses[c].status in FAILING]:
            found.closing.append([*fixes(failing, verification, reports, recheck, places)])
        return found


class _Explainer:
    def __init__(self, verification: Verification, home: Source) -> None:
        self._verification = verification
        self._home = home

    def places(self, attempt: Attempt) -> Places:
        return Places(attempt.problem.constraints, self._home)

    def check(self, check: Check, result: CheckResult) -> list[str]:
        verification = self._verification
        attempt = verification.proofs.deciding[check]
        if result.status is Status.HANDLED:
            return []
        if check in attempt.failures and result.status not in FAILING:
            return ["It was proved for each entry apart, and no one proof was found for them all."]
        if check in attempt.failures:
            witness = verification.refutation.witnesses.get(check)
            run = [span for _, span in witness.calls] if witness else []
            failures = attempt.failures[check]
            return [*where_it_was_lost(failures, attempt.solver, self.places(attempt), run)]
        real = verification.overflow(attempt).real
        if result.status is Status.PROVED and check not in real.failures:
            attempt = real
        lines = [*why_it_holds(check, attempt, self.places(attempt))]
        return lines if result.status is Status.PROVED else [_OVERFLOW, *lines]

    def reliance(self, helper: Binder, checks: Sequence[Check]) -> list[str]:
        attempt, slice = self._verification.proofs.best, self._verification.slice
        encoding = attempt.problem.encoding
        shared = [each for each in encoding.inline if each is not helper]
        if attempt.problem.cone:
            attempt = Attempt(
                slice, slice.cone(encoding.but(inline=shared), Reach.CALLERS, checks), ()
            )
        elif helper in encoding.inline:  # it has no precondition, so it is given one
            attempt = Attempt(slice, slice.problem(encoding.but(inline=shared)), ())
        return [*reliance(helper, checks, attempt, self.places(attempt))]


def _slice_with(line: Span, program: Program) -> Slice:
    """The one slice that has the line's checks, or else the whole program."""
    parts = [p for p in Slices(program).parts if any(_within(c.span, line) for c in p.core.checks)]
    return parts[0] if len(parts) == 1 else program.whole()


def _line(source: Source, number: int) -> Span:
    last = source.position(max(len(source.text) - 1, 0))[0]
    if number > last:
        lines = f"{last} line{'s' * (last > 1)}"
        raise file_error(source.path, f"there is no line {number}: the file has {lines}")
    start = sum(len(each) + 1 for each in source.text.split("\n")[: number - 1])
    return Span(source, start, start + len(source.line(number)))


def _within(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start <= outer.end


def _chosen(checks: Sequence[Check], line: Span, column: int | None) -> list[Check]:
    """Those that start on the line; or the innermost around the column, or else around the line."""
    own = [each for each in checks if each.span.source is line.source]
    if column is None and (starting := [each for each in own if _within(each.span, line)]):
        return sorted(starting, key=lambda each: (each.span.start, each.span.end))
    point = line.start + (len(line.text) - len(line.text.lstrip()) if column is None else column)
    around = [c for c in own if c.span.start <= point < min(c.span.end, line.end)]
    around = [each for each in around if each.kind is not Kind.MATCH or _within(each.span, line)]
    least = min([each.span.end - each.span.start for each in around], default=0)
    return [each for each in around if each.span.end - each.span.start == least]


def _helpers(slice: Slice) -> dict[Binder, Span]:
    """The module-level functions that are checked only for their callers, and their extents."""
    open_to_all = {binder for _, binder, _ in slice.callable()}
    open_to_all.update(*[each for unit in slice.units for each in unit.exposed.values()])
    return {
        binding.pattern.binder: binding.span
        for unit in slice.units
        for item in unit.typed.items
        for binding in item.bindings
        if isinstance(binding.pattern, typed.PBind)
        and isinstance(binding.value, typed.Fun)
        and binding.pattern.binder not in open_to_all
        and not binding.pattern.binder.declared
    }


def _nothing_at(
    line: Span, question: Question, checks: Sequence[Check], program: typed.Program
) -> InputError:
    lines = {line_of(each.span) for each in checks if each.span.source is line.source}
    nearest = sorted(sorted(lines, key=lambda each: (abs(each - question.line), each))[:3])
    if question.line in lines:
        columns = sorted({c.span.start - line.start for c in checks if _within(c.span, line)})
        hint = f"on this line, one starts at column {listed(map(str, columns))}"
    elif nearest:
        verb = "are on lines" if nearest[1:] else "is on line"
        hint = f"the nearest {verb} {listed(map(str, nearest))}"
    else:
        hint = "this file has none"
    skipped = "; `liquid check` lists the code that is not supported" * bool(program.unsupported)
    return InputError(f"there is no check here; {hint}{skipped}", line)
