"""Checking: files and options in, a `Report` out."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from liquid import inputs
from liquid.diagnostics import Diagnostic, InputError
from liquid.logic.horn import Check
from liquid.ml.types import Arrow, free_variables, representation
from liquid.options import Options
from liquid.pipeline import Pipeline, deep_recursion
from liquid.report import CheckResult, FileReport, Location, Message, Report, Statistics, ValueType
from liquid.solve.solver import Failure, Solver

NO_OVERFLOW = "no overflow"


def check(*paths: str | os.PathLike[str], text: str | None = None, **options: Any) -> Report:
    """Check files and folders, or `text` as if it stood in the one file named.

    The options are the fields of `Options`. Bad input is reported, not raised.
    """
    chosen = Options(**options)
    if isinstance(chosen.qualifiers, str) or isinstance(chosen.entries, str):
        raise TypeError("`qualifiers` and `entries` are lists")
    names = [os.fspath(path) for path in paths]
    if text is None:
        return Report(tuple([check_file(path, chosen) for path in inputs.programs(names)]))
    (name,) = names or ["<text>"]
    return Report((check_file(name, chosen, text),))


def check_file(path: str, options: Options, text: str | None = None) -> FileReport:
    try:
        with deep_recursion(path):
            return analyse(path, Pipeline(inputs.load(path, options, text), options))
    except InputError as error:
        return FileReport(path, errors=messages([error.diagnostic]))


def analyse(path: str, pipeline: Pipeline) -> FileReport:
    solver = pipeline.solver()
    with pipeline.phase("solve"):
        failures: dict[Check, list[Failure]] = defaultdict(list)
        for failure in solver.prove():
            failures[failure.goal.check].append(failure)
        unreachable = _unreachable(pipeline, solver)
    with pipeline.phase("explain"):
        checks = [
            _result(each, failures.get(each), pipeline, solver)
            for each in pipeline.constraints.checks
        ]
        checks.sort(key=lambda result: (result.location.line, result.location.column))
        warnings = [*pipeline.warnings, *_idle_qualifiers(pipeline, solver), *unreachable]
        types = _types(pipeline, solver) if pipeline.options.types else ()
    return FileReport(
        path,
        tuple(checks),
        tuple(pipeline.entries),
        _helpers(pipeline),
        tuple(_assumptions(pipeline, any(result.status == "assumed" for result in checks))),
        types,
        (),
        messages(pipeline.typed.unsupported),
        messages(warnings),
        _statistics(pipeline, solver),
    )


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
    lines = {span.source.position(span.start)[0]: span for span in spans}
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


def _helpers(pipeline: Pipeline) -> tuple[str, ...]:
    entries = set(pipeline.entries.values())
    defined = [binder for each in pipeline.core.definitions for binder in each.uses if binder]
    functions = [each for each in defined if isinstance(representation(each.type), Arrow)]
    return tuple({f.name: None for f in functions if f not in entries and not f.declared})


def _assumptions(pipeline: Pipeline, assumed: bool) -> Iterator[str]:
    externals = pipeline.core.externals
    if assumed:
        yield NO_OVERFLOW
        if any(each.declared and "bounded" in each.declared.attributes for each in externals):
            yield "the bound of `Random.int` is below 2^30"
        declared = [each for each in pipeline.core.functions if each.declared]
        for binder in dict.fromkeys([*pipeline.entries.values(), *declared]):
            if not pipeline.core.compared.isdisjoint(free_variables(binder.type)):
                yield f"the values that `{binder.name}` compares are totally ordered and immutable"
    for name in dict.fromkeys([each.name for each in externals if each.declared is None]):
        yield f"`{name}` does not fail"


def _types(pipeline: Pipeline, solver: Solver) -> tuple[ValueType, ...]:
    from liquid.explain.values import refined_types
    from liquid.ml.printing import TypePrinter

    exported, types = pipeline.typed.exported, pipeline.typed.exported_types
    values = [(binder, binder.type) for binder in exported.values()]
    refined = refined_types(values, pipeline.constraints, solver, pipeline.defaults)
    printer, found = TypePrinter(), []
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
