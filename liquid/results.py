"""Solving a group of files, and sharing out what was found among their reports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from liquid.attempt import Attempt
from liquid.diagnostics import Diagnostic
from liquid.logic.horn import Check
from liquid.ml import typed
from liquid.ml.types import Arrow, representation
from liquid.ml.walking import nodes
from liquid.pipeline import Pipeline
from liquid.report import (
    Caught,
    CheckResult,
    FileReport,
    Location,
    Message,
    Statistics,
    ValueType,
    Witness,
)
from liquid.solve.smt import OutOfTime
from liquid.solve.solver import RUNGS
from liquid.source import Span
from liquid.units import Unit
from liquid.verification import Verification


def analyse(pipeline: Pipeline) -> list[FileReport]:
    """A report for each of its files. A finding belongs to the file where it stands."""
    try:
        return _reports(pipeline, Verification(pipeline))
    except OutOfTime:
        return [_timed_out(unit, pipeline) for unit in pipeline.units]


def _timed_out(unit: Unit, pipeline: Pipeline) -> FileReport:
    message = f"the time limit of {pipeline.options.timeout:g} s ran out; --timeout sets it"
    own = [check for check in pipeline.core.checks if pipeline.owner(check.span) is unit]
    checks = [
        CheckResult(c.kind, "unproved", c.unchecked, Location.of(c.span), "not decided")
        for c in own
    ]
    skipped = (*unit.typed.unsupported, Diagnostic(message, Span(unit.given.program, 0, 0)))
    return FileReport(
        unit.path, tuple(checks), tuple(pipeline.entries[unit]), unsupported=messages(skipped)
    )


def _reports(pipeline: Pipeline, verification: Verification) -> list[FileReport]:
    attempt = verification.trusting
    with pipeline.phase("explain"):
        checks: dict[Unit | None, list[CheckResult]] = defaultdict(list)
        trusted: dict[Unit | None, list[str]] = defaultdict(list)
        leaders = _leaders(verification)
        for check in attempt.problem.constraints.checks:
            result = _result(check, verification, pipeline, leaders.get(check))
            checks[pipeline.owner(check.span)].append(result)
            trusted[pipeline.owner(check.span)] += result.assumptions
        warnings: dict[Unit | None, list[Diagnostic]] = defaultdict(list)
        exposures = [each for unit in pipeline.units for each in _exposures(unit)]
        idle = _idle_qualifiers(attempt)
        unreachable = _unreachable(attempt)
        if unreachable and verification.unproved:  # behind a check that always fails, it is no news
            unreachable = _unreachable(verification.heedless())
        for warning in (*exposures, *pipeline.warnings.values(), *idle, *unreachable):
            warnings[pipeline.owner(warning.span)].append(warning)
    types = _types(pipeline, verification) if pipeline.options.types else {}
    externals, statistics = _externals(pipeline), _statistics(pipeline, verification)
    certificate = _certificate(verification) if pipeline.options.certificate else ""
    reports = []
    for unit in pipeline.units:
        unknown = [f"`{each.name}` does not fail" for each in externals[unit] if not each.declared]
        report = FileReport(
            unit.path,
            tuple(
                sorted(checks[unit], key=lambda each: (each.location.line, each.location.column))
            ),
            tuple(pipeline.entries[unit]),
            _helpers(unit, pipeline),
            tuple(dict.fromkeys([*trusted[unit], *unknown])),
            types.get(unit, ()),
            (),
            messages(unit.typed.unsupported),
            messages(warnings[unit]),
            tuple(
                rung if done else f"{rung} (out of budget)"
                for rung, done in verification.tried.items()
            ),
            statistics,
            certificate if unit is pipeline.units[0] else "",
        )
        reports.append(report)
    return reports


def rejected(unit: Unit) -> FileReport:
    assert unit.error
    return FileReport(unit.path, errors=messages([unit.error]))


def messages(diagnostics: Iterable[Diagnostic]) -> tuple[Message, ...]:
    return tuple([Message(each.message, Location.of(each.span)) for each in diagnostics])


def _leaders(verification: Verification) -> dict[Check, Check]:
    """For each finding that repeats the cause of another, that other: the one with the best run.

    They need the same claim about the same variables, or are operands that fail on one input, of
    which OCaml's order of evaluation lets only one be seen to.
    """
    runs, unproved = verification.witnesses, verification.unproved

    def rank(check: Check) -> tuple[int, int]:
        return (bool(runs[check].caught) if check in runs else 2), check.span.start

    leaders: dict[Check, Check] = {}
    firsts: dict[Hashable, Check] = {}
    for check in sorted(unproved, key=rank):
        place = check.kind, check.span.source
        claims = frozenset([each.goal.claim for each in unproved[check]])
        if check not in leaders and all(claim.variables for claim in claims):
            leaders[check] = firsts.setdefault((place, claims), check)
        for rival in runs[check].rivals if check in runs else ():
            if rival in unproved and rival not in runs and (rival.kind, rival.span.source) == place:
                leaders.setdefault(rival, leaders.get(check, check))
    return {check: leader for check, leader in leaders.items() if leader is not check}


def _result(
    check: Check, verification: Verification, pipeline: Pipeline, leader: Check | None
) -> CheckResult:
    status, message, witness, caught = "proved", "", None, None
    trusted = tuple(verification.assumed.get(check, ()))
    if found := verification.witnesses.get(check):
        status, message, trusted = "refuted", found.message, ()
        if check in verification.unproved:
            message = _explain(check, verification.trusting, pipeline, found.message)
        calls = tuple([(name, Location.of(span)) for name, span in found.calls])
        run = witness = Witness(
            found.setup, found.call, found.values, calls, found.wrapped, found.files
        )
        if found.caught:
            handler, fate = found.caught
            when = "at the top level" if found.call == "()" else f"on `{found.call}`"
            status, message = "unproved", f"{message}; it fails {when}, and {fate}"
            witness, caught = None, Caught(run, Location.of(handler))
    elif check in verification.unproved:
        status, message = "unproved", _explain(check, verification.trusting, pipeline, "")
    elif trusted:
        status, message = "assumed", f"it holds, assuming {' and that '.join(trusted)}"
        if pipeline.options.strict:
            status, message, trusted = (
                "unproved",
                f"it holds only if one assumes {' and that '.join(trusted)}",
                (),
            )
    elif check.handled:
        status, message = "handled", "the enclosing `try` catches its failure"
    required_by = Location.of(check.required_by) if check.required_by else None
    location = Location.of(check.span)
    same = Location.of(leader.span) if leader else None
    return CheckResult(
        check.kind,
        status,
        check.unchecked,
        location,
        message,
        required_by,
        trusted,
        witness,
        caught,
        same,
    )


def _explain(check: Check, attempt: Attempt, pipeline: Pipeline, seen: str) -> str:
    from liquid.explain.findings import explain  # a proof pays nothing for explanations

    failures = attempt.failures[check]
    within = pipeline.definition_at(check.span) if failures[0].gave_up else ""
    return explain(failures, attempt.solver, within, seen)


def _unreachable(attempt: Attempt) -> list[Diagnostic]:
    """Checks that hold only because no run gets to them, unless that is all that they claim."""
    constraints = attempt.problem.constraints
    checks = {
        each: None
        for each in constraints.checks
        if not each.handled and each.kind not in ("match", "spec") and each.operation != "false"
    }
    goals = [goal for goal in constraints.system.goals if goal.check in checks]
    alive = attempt.solver.reachable([goal.context for goal in goals])
    reached = {goal.check for goal in goals if goal.context in alive}
    spans = [check.span for check in reversed(checks) if check not in reached]
    lines = {(span.source.path, span.source.position(span.start)[0]): span for span in spans}
    text = "no run from the entries reaches this, so its checks hold vacuously"
    return [Diagnostic(text, lines[line]) for line in sorted(lines)]


def _idle_qualifiers(attempt: Attempt) -> Iterator[Diagnostic]:
    for decl, qualifiers in attempt.problem.supplied.items():
        constant = not qualifiers or not all(each.formula.variables for each in qualifiers)
        if not constant and not attempt.solver.fits(qualifiers):
            names = sorted({hole.name for q in qualifiers for hole in q.holes if hole.name})
            needs = f", where `{'` and `'.join(names)}` is in scope" if names else ""
            text = f"this qualifier is not used: the program has no value that it fits{needs}"
            yield Diagnostic(text, decl.span)


def _exposures(unit: Unit) -> Iterator[Diagnostic]:
    """Says why a value that is no entry has to bear any use."""
    entries = unit.typed.exported.values() if unit.interface is not None else ()
    for cause, binders in unit.exposed.items():
        if values := [each for each in binders if each not in entries]:
            names = ", ".join([f"`{each.name}`" for each in values])
            text = f"{cause}, so it is taken to use these in any way: {names}"
            yield Diagnostic(text, values[0].span)


def _helpers(unit: Unit, pipeline: Pipeline) -> tuple[str, ...]:
    entries = {binder for each in pipeline.entries.values() for binder in each.values()}
    entries.update(*unit.exposed.values())
    defined = [binder for each in pipeline.definitions[unit] for binder in each.uses if binder]
    functions = [each for each in defined if isinstance(representation(each.type), Arrow)]
    return tuple({f.name: None for f in functions if f not in entries and not f.declared})


def _externals(pipeline: Pipeline) -> dict[Unit, Sequence[typed.External]]:
    """Those that each file calls on."""
    if len(pipeline.units) == 1:
        return {pipeline.units[0]: pipeline.core.externals}
    found: dict[Unit, list[typed.External]] = {unit: [] for unit in pipeline.units}
    for unit in pipeline.units:
        for node in nodes(unit.typed.items):
            if isinstance(node, typed.Variable) and isinstance(node.target, typed.External):
                found[pipeline.owner(node.span) or unit].append(node.target)
    return dict(found)


def _types(pipeline: Pipeline, verification: Verification) -> dict[Unit, tuple[ValueType, ...]]:
    from liquid.value_types import value_types

    return value_types(pipeline, verification.trusting, verification.real)


def _certificate(verification: Verification) -> str:
    from liquid.solve.certificate import HEADER, certificate

    parts = [HEADER, certificate(verification.real.solver)]
    if verification.assumed and verification.real is not verification.trusting:
        parts += [
            "; The rest takes arithmetic to be exact.\n",
            certificate(verification.trusting.solver),
        ]
    return "".join([*parts, "(reset)\n"])


def _statistics(pipeline: Pipeline, verification: Verification) -> Statistics:
    solver = verification.trusting.solver
    counts = {
        "unknowns": len(solver.system.unknowns),
        "eliminated": solver.premises.eliminated,
        "weakened": len(solver.fixpoint.solution),
        "candidates": sum(map(len, solver.fixpoint.solution.values())),
        "clauses": len(solver.system.clauses),
        "goals": len(solver.system.goals),
        "queries": sum(each.solver.smt.queries for each in verification.attempts),
    }
    helped = [rung for rung in RUNGS if rung in verification.trusting.rungs]
    return Statistics(pipeline.seconds, counts, (*helped, *verification.enriched))
