"""Deciding one slice, and saying what was found as plain data."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress
from typing import Protocol

from liquid.base.clock import OutOfTime, until
from liquid.base.diagnostics import Diagnostic
from liquid.base.record import replaced
from liquid.base.source import Span
from liquid.driver.attempt import Attempt
from liquid.driver.program import Program, Slice
from liquid.driver.steps import Enrichment
from liquid.driver.strategy import Verification
from liquid.driver.uncalled import maybe_uncalled
from liquid.driver.units import Unit
from liquid.logic.horn import Check
from liquid.report import (
    Caught,
    CheckResult,
    Description,
    Hover,
    Kind,
    Location,
    Message,
    Outcome,
    Statistics,
    Status,
    ValueType,
    Witness,
)
from liquid.solve.solver import STRATEGIES, Failure, Solver

Decided = Sequence[tuple[Slice, Outcome]]
Described = tuple[dict[Unit, tuple[ValueType, ...]], dict[Unit, tuple[Hover, ...]]]


class Reporter(Protocol):
    """Puts failures and solutions into the user's words. The caller of a run passes one in."""

    def explain(self, failures: Sequence[Failure], solver: Solver, within: str, seen: str) -> str:
        """The message for a check that is not proved."""

    def describe(self, slice: Slice, outcome: Outcome, verification: Verification) -> Description:
        """The types and hovers of a slice that overlaps no other."""

    def gather(self, program: Program, slices: Decided) -> Described:
        """The types and hovers of each file. It may raise `OutOfTime`."""


def decide(slice: Slice, reporter: Reporter, described: bool) -> Outcome:
    """Decides its checks. If `described`, the outcome also has its types and hovers."""
    if not described and _has_nothing_to_decide(slice):
        return _empty_outcome(slice)
    with slice.solving():
        try:
            verification = Verification(slice, partial=True)
        except OutOfTime:
            return Outcome(tuple(map(_undecided, slice.core.checks)), timed_out=True)
        outcome = None
        if not verification.late:
            with suppress(OutOfTime), until(slice.program.deadline()):
                outcome = _outcome(verification, reporter)
        if outcome is None:
            return _partial_outcome(verification, reporter)
        if described:
            description = reporter.describe(slice, outcome, verification)
            assert outcome.statistics
            statistics = replaced(outcome.statistics, seconds=dict(slice.seconds))
            outcome = replaced(outcome, description=description, statistics=statistics)
        return outcome


def _has_nothing_to_decide(slice: Slice) -> bool:
    """Annotations and qualifiers are looked at even where there is no check."""
    core = slice.core
    is_annotated = core.vals or core.invariants or core.measures.declared
    return not (
        core.checks or is_annotated or slice.program.qualifiers or slice.options.certificate
    )


def _empty_outcome(slice: Slice) -> Outcome:
    """Whether its functions in doubt are called bears on no check, so they are taken to be."""
    called = tuple(slice.in_doubt().values())
    return Outcome(
        (), tried=(str(STRATEGIES[0]),), statistics=Statistics({}, {}, ()), called=called
    )


def without_proofs(outcome: Outcome) -> Outcome:
    """As if the time had run out before anything was proved. A failing run is still one."""
    checks = [c if c.status is Status.REFUTED else _undecided(c) for c in outcome.checks]
    return Outcome(tuple(checks), saw_failure=outcome.saw_failure, timed_out=True)


def _undecided(check: Check | CheckResult) -> CheckResult:
    at = Location.of(check.span) if isinstance(check, Check) else check.location
    message = "not decided"
    return CheckResult(check.kind, Status.UNPROVED, check.unchecked, at, message, undecided=True)


def _partial_outcome(verification: Verification, reporter: Reporter) -> Outcome:
    """The proofs and the failing runs that were found in time. It asks no solver anything."""
    open = verification.unproved.keys() - verification.refutation.witnesses.keys()
    checks = [
        _undecided(check) if check in open else _result(check, verification, reporter, None, False)
        for check in verification.proofs.deciding
    ]
    return Outcome(tuple(checks), saw_failure=verification.refutation.saw_failure, timed_out=True)


def _outcome(verification: Verification, reporter: Reporter) -> Outcome:
    slice, attempt = verification.slice, verification.proofs.best
    with slice.phase("explain"):
        leaders = _leaders(verification)
        checks = [
            _result(check, verification, reporter, leaders.get(check))
            for check in verification.proofs.deciding
        ]
        idle = (*slice.warnings.values(), *_idle_qualifiers(attempt))
        unreachable = [
            c for share in verification.proofs.shares().items() for c in _unreachable(*share)
        ]
        if unreachable and verification.unproved:  # behind a check that always fails, it is no news
            unreachable = _unreachable(verification.heedless(unreachable), unreachable)
        in_doubt = slice.in_doubt()
        uncalled = maybe_uncalled(in_doubt, verification)
    tried = verification.proofs.tried.items()
    return Outcome(
        tuple(checks),
        tuple([Location.of(check.span) for check in unreachable]),
        messages(idle),
        tuple([f"{name}{'' if done else ' (out of budget)'}" for name, done in tried]),
        _statistics(verification),
        attempt.problem.encoding.relational,
        _certificate(verification) if slice.options.certificate else "",
        verification.refutation.saw_failure,
        tuple([number for function, number in in_doubt.items() if function not in uncalled]),
    )


def messages(diagnostics: Iterable[Diagnostic]) -> tuple[Message, ...]:
    return tuple(map(Message.of, diagnostics))


def _leaders(verification: Verification) -> dict[Check, Check]:
    """For each finding that repeats the cause of another, that other: the one with the best run.

    They need the same claim about the same variables, or are operands that fail on one input, of
    which OCaml's order of evaluation lets only one be seen to.
    """
    runs, unproved = verification.refutation.witnesses, verification.unproved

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
    check: Check,
    verification: Verification,
    reporter: Reporter,
    leader: Check | None,
    explained: bool = True,
) -> CheckResult:
    status, message, witness, caught = Status.PROVED, "", None, None
    trusted = tuple(verification.assumed.get(check, ()))
    if found := verification.refutation.witnesses.get(check):
        status, message, trusted = Status.REFUTED, found.message, ()
        if explained and check in verification.unproved:
            message = _explain(check, verification, reporter, found.message)
        calls = tuple([(name, Location.of(span)) for name, span in found.calls])
        others = tuple([each.call for each in found.others])
        run = witness = Witness(
            found.setup, found.call, found.values, calls, found.wrapped, found.files, others
        )
        if found.caught:
            handler, fate = found.caught
            when = "at the top level" if found.call == "()" else f"on `{found.call}`"
            status, message = Status.UNPROVED, f"{message}; it fails {when}, and {fate}"
            witness, caught = None, Caught(run, Location.of(handler))
    elif check in verification.unproved:
        status, message = Status.UNPROVED, _explain(check, verification, reporter, "")
    elif check in verification.ideal_only:
        status, message = Status.UNPROVED, _ideal_only(check, verification.ideal_only[check])
    elif trusted:
        status, message = Status.ASSUMED, f"it holds, assuming {' and that '.join(trusted)}"
        if verification.slice.options.strict:
            message = f"it holds only if one assumes {' and that '.join(trusted)}"
            status, trusted = Status.UNPROVED, ()
    elif check.handled:
        status, message = Status.HANDLED, "the enclosing `try` catches its failure"
    if (
        status is Status.UNPROVED
        and not found
        and (obstacle := verification.refutation.obstacles.get(check))
    ):
        message += f"; no failing run is shown, because {obstacle}"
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


def _ideal_only(check: Check, operations: Sequence[Span]) -> str:
    if operations:
        places = [f"`{each.snippet}` {_line_of(each, check.span)}" for each in operations[:2]]
        return f"it holds unless {' or '.join(places)} wraps around; --ideal proves it"
    if check.kind is Kind.ARGUMENT:
        return "it holds unless the bound is 2^30 or more; --ideal proves it"
    return "it holds unless an integer wraps around; --ideal proves it"


def _line_of(span: Span, home: Span) -> str:
    line, _ = span.source.position(span.start)
    return f"(line {line}{'' if span.source is home.source else f' of {span.source.path}'})"


def _explain(check: Check, verification: Verification, reporter: Reporter, seen: str) -> str:
    attempt = verification.proofs.deciding[check]
    failures = attempt.failures[check]
    within = verification.slice.definition_at(check.span) if failures[0].gave_up else ""
    return reporter.explain(failures, attempt.solver, within, seen)


def _unreachable(attempt: Attempt, among: Sequence[Check]) -> list[Check]:
    """Checks that hold only because no run gets to them, unless that is all that they claim."""
    constraints = attempt.problem.constraints
    plain = [each for each in among if each.kind not in (Kind.MATCH, Kind.SPEC)]
    checks = {each: None for each in plain if not each.handled and each.operation != "false"}
    goals = [goal for goal in constraints.system.goals if goal.check in checks]
    alive = attempt.solver.reachable([goal.context for goal in goals])
    reached = {goal.check for goal in goals if goal.context in alive}
    return [check for check in checks if check not in reached]


def _idle_qualifiers(attempt: Attempt) -> Iterator[Diagnostic]:
    for decl, qualifiers in attempt.problem.supplied.items():
        constant = not qualifiers or not all(each.formula.variables for each in qualifiers)
        if not constant and not attempt.solver.fits(qualifiers):
            names = sorted({hole.name for q in qualifiers for hole in q.holes if hole.name})
            needs = f", where `{'` and `'.join(names)}` is in scope" if names else ""
            text = f"this qualifier is not used: the program has no value that it fits{needs}"
            yield Diagnostic(text, decl.span)


def _certificate(verification: Verification) -> str:
    from liquid.solve.evidence.certificate import HEADER, certificate

    overflows = list(map(verification.overflow, verification.proofs.shares()))
    parts = [HEADER, *[certificate(each.real.solver) for each in overflows]]
    if verification.assumed:
        assumptions = {each: None for own in verification.assumed.values() for each in own}
        parts += [f"; The rest assumes {' and that '.join(assumptions)}.\n"]
        parts += [certificate(each.solver) for own in overflows for each in own.assuming]
    return "".join([*parts, "(reset)\n"])


def _statistics(verification: Verification) -> Statistics:
    solver = verification.proofs.best.solver
    counts = {
        "unknowns": len(solver.system.kvars),
        "eliminated": solver.premises.eliminated,
        "weakened": len(solver.fixpoint.solution),
        "candidates": sum(map(len, solver.fixpoint.solution.values())),
        "clauses": len(solver.system.clauses),
        "goals": len(solver.system.goals),
        "queries": sum(each.solver.smt.queries for each in verification.proofs.attempts),
    }
    helped = [each for each in STRATEGIES if each in verification.proofs.strategies]
    first, last = (
        verification.proofs.attempts[0].problem.encoding,
        verification.proofs.best.problem.encoding,
    )
    added = last.relational > first.relational, last.segments, last.inline
    names = tuple(map(str, (*helped, *compress(Enrichment, added))))
    return Statistics(dict(verification.slice.seconds), counts, names)
