"""Solving a group of files, and sharing out what was found among their reports."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from liquid.diagnostics import Diagnostic
from liquid.logic.horn import Check
from liquid.ml import typed
from liquid.ml.program import qualifying
from liquid.ml.types import Arrow, free_variables, representation
from liquid.ml.walking import nodes
from liquid.pipeline import Pipeline
from liquid.report import CheckResult, FileReport, Location, Message, Statistics, ValueType
from liquid.solve.solver import Failure, Solver
from liquid.units import Unit

NO_OVERFLOW = "no overflow"


def analyse(pipeline: Pipeline) -> list[FileReport]:
    """A report for each of its files. A finding belongs to the file where it stands."""
    solver = pipeline.solver()
    with pipeline.phase("solve"):
        failures: dict[Check, list[Failure]] = defaultdict(list)
        for failure in solver.prove():
            failures[failure.goal.check].append(failure)
        unreachable = _unreachable(pipeline, solver)
    with pipeline.phase("explain"):
        checks: dict[Unit | None, list[CheckResult]] = defaultdict(list)
        for check in pipeline.constraints.checks:
            result = _result(check, failures.get(check), pipeline, solver)
            checks[pipeline.owner(check.span)].append(result)
        warnings: dict[Unit | None, list[Diagnostic]] = defaultdict(list)
        exposures = [each for unit in pipeline.units for each in _exposures(unit)]
        idle = _idle_qualifiers(pipeline, solver)
        for warning in (*exposures, *pipeline.warnings, *idle, *unreachable):
            warnings[pipeline.owner(warning.span)].append(warning)
        types = {unit: _types(unit, pipeline, solver) for unit in pipeline.units}
    externals, statistics = _externals(pipeline), _statistics(pipeline, solver)
    reports = []
    for unit in pipeline.units:
        own = sorted(checks[unit], key=lambda each: (each.location.line, each.location.column))
        assumed = any(result.status == "assumed" for result in own)
        report = FileReport(
            unit.path,
            tuple(own),
            tuple(pipeline.entries[unit]),
            _helpers(unit, pipeline),
            tuple(_assumptions(unit, pipeline, externals[unit], assumed)),
            types[unit],
            (),
            messages(unit.typed.unsupported),
            messages(warnings[unit]),
            statistics,
        )
        reports.append(report)
    return reports


def rejected(unit: Unit) -> FileReport:
    assert unit.error
    return FileReport(unit.path, errors=messages([unit.error]))


def messages(diagnostics: Iterable[Diagnostic]) -> tuple[Message, ...]:
    return tuple([Message(each.message, Location.of(each.span)) for each in diagnostics])


def _result(
    check: Check, failures: list[Failure] | None, pipeline: Pipeline, solver: Solver
) -> CheckResult:
    if failures:
        from liquid.explain.findings import explain  # a proof pays nothing for explanations

        status, message = "unproved", explain(failures, solver)
    elif check.handled:
        status, message = "handled", "the enclosing `try` catches its failure"
    elif pipeline.options.ideal:
        status, message = "proved", ""
    else:
        status, message = "assumed", f"it holds, assuming {NO_OVERFLOW}"
    required_by = Location.of(check.required_by) if check.required_by else None
    location = Location.of(check.span)
    return CheckResult(check.kind, status, check.unchecked, location, message, required_by)


def _unreachable(pipeline: Pipeline, solver: Solver) -> list[Diagnostic]:
    """Checks that hold only because no run gets to them, unless that is all that they claim."""
    checks = {
        each: None
        for each in pipeline.constraints.checks
        if not each.handled and each.kind not in ("match", "spec") and each.operation != "false"
    }
    goals = [goal for goal in pipeline.constraints.system.goals if goal.check in checks]
    alive = solver.reachable([goal.context for goal in goals])
    reached = {goal.check for goal in goals if goal.context in alive}
    spans = [check.span for check in reversed(checks) if check not in reached]
    lines = {(span.source.path, span.source.position(span.start)[0]): span for span in spans}
    text = "no run from the entries reaches this, so its checks hold vacuously"
    return [Diagnostic(text, lines[line]) for line in sorted(lines)]


def _idle_qualifiers(pipeline: Pipeline, solver: Solver) -> Iterator[Diagnostic]:
    for decl, qualifiers in pipeline.supplied.items():
        if (
            qualifiers
            and all(q.formula.variables for q in qualifiers)
            and not solver.fits(qualifiers)
        ):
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


def _assumptions(
    unit: Unit, pipeline: Pipeline, externals: Sequence[typed.External], assumed: bool
) -> Iterator[str]:
    if assumed:
        yield NO_OVERFLOW
        if any(each.declared and "bounded" in each.declared.attributes for each in externals):
            yield "the bound of `Random.int` is below 2^30"
        declared = [
            each
            for each in pipeline.core.functions
            if each.declared and pipeline.owner(each.span) is unit
        ]
        for binder in dict.fromkeys([*pipeline.entries[unit].values(), *declared]):
            if not pipeline.core.compared.isdisjoint(free_variables(binder.type)):
                yield f"the values that `{binder.name}` compares are totally ordered and immutable"
    for name in dict.fromkeys([each.name for each in externals if each.declared is None]):
        yield f"`{name}` does not fail"


def _types(unit: Unit, pipeline: Pipeline, solver: Solver) -> tuple[ValueType, ...]:
    if not pipeline.options.types:
        return ()
    from liquid.explain.values import refined_types
    from liquid.ml.printing import TypePrinter

    exported, types = unit.typed.exported, unit.typed.exported_types
    values = [(binder, binder.type) for binder in exported.values()]
    printer, found = TypePrinter(), []
    with qualifying([(each.name, each.module) for each in pipeline.needs[unit]]):
        refined = refined_types(values, pipeline.constraints, solver, pipeline.defaults)
        for name, text in zip(exported, refined, strict=True):
            printer.next_value()
            found.append(ValueType(name, printer.show(types[name]), text))
    return tuple(found)


def _statistics(pipeline: Pipeline, solver: Solver) -> Statistics:
    system = pipeline.constraints.system
    counts = {
        "unknowns": len(system.unknowns),
        "eliminated": solver.premises.eliminated,
        "weakened": len(solver.fixpoint.solution),
        "candidates": sum(map(len, solver.fixpoint.solution.values())),
        "clauses": len(system.clauses),
        "goals": len(system.goals),
        "queries": solver.smt.queries,
    }
    return Statistics(pipeline.seconds, counts)
