"""Deciding each check of a program: which models to try, and how hard."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

from liquid.core import inlining
from liquid.logic.horn import JOIN, Check, Goal
from liquid.logic.terms import FALSE
from liquid.ml.typed import Binder
from liquid.ml.types import free_variables
from liquid.pipeline import Pipeline, Problem
from liquid.refine.model import EVERY_OPERATION, Model, Operation
from liquid.solve.solver import AFFINE, QUALIFIERS, RUNGS, SPACER, Failure, Solver

if TYPE_CHECKING:
    from liquid.witness.witness import Witness

NO_OVERFLOW = "no overflow"
RANDOM_BOUND = "the bound of `Random.int` is below 2^30"
TOTAL_ORDER = "compared values of an entry's type variables are totally ordered and immutable"
PER_CALL = "templates per call"
# Once an operation wraps, others may stop fitting. After so many rounds, all are taken to wrap,
# which costs proofs all over the program: real code settles in about three.
MOST_ROUNDS = 6
DEEPEST_RETRY = 2_000  # in facts on the way to a check


class Attempt:
    """The first rung's answer under one model, which `climb` can improve."""

    def __init__(self, pipeline: Pipeline, model: Model) -> None:
        self.problem: Problem = pipeline.problem(model)
        self._pipeline = pipeline
        with pipeline.phase("solve"):
            self.solver: Solver = self.problem.solver()
            self.failures = _by_check(self.solver.first_rung(self.problem.constraints.system.goals))
            hard = [each.goal for own in self.failures.values() for each in own if each.gave_up]
            if any(goal.context.depth <= DEEPEST_RETRY for goal in hard):
                self._try_without_joins()

    def _try_without_joins(self) -> None:
        """Many branches in a row make one hard query if eliminated, and easy ones if not."""
        solver = self.problem.solver(lambda unknown: unknown.role == JOIN)
        failures = _by_check(solver.first_rung(solver.system.goals))
        if len(failures) < len(self.failures):
            self.solver, self.failures = solver, failures

    @property
    def rungs(self) -> set[str]:
        """Those that proved something."""
        return {proof.rung for proof in self.solver.proofs}

    def climb(self, rungs: Collection[str], hopeless: Collection[Check]) -> None:
        left = {check: own for check, own in self.failures.items() if check in hopeless}
        tried = [each for check, own in self.failures.items() if check not in left for each in own]
        with self._pipeline.phase("solve"):
            self.failures = left | _by_check(self.solver.climb(tried, rungs))

    def unproved(self, goals: Sequence[Goal], thorough: bool) -> list[Goal]:
        """Side conditions are worth the higher rungs only if the user insists on them."""
        with self._pipeline.phase("solve"):
            proved = self.solver.follows(goals)
            failures = [Failure(goal, False) for goal in goals if goal not in proved]
            return [each.goal for each in self.solver.climb(failures, RUNGS if thorough else ())]


def _by_check(failures: Sequence[Failure]) -> dict[Check, list[Failure]]:
    by_check: dict[Check, list[Failure]] = defaultdict(list)
    for failure in failures:
        by_check[failure.goal.check].append(failure)
    return dict(by_check)


class Verification:
    """`trusting` is the attempt that takes arithmetic to be exact; `real` trusts nothing.

    A check that the first proves and the second does not is assumed.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        options = pipeline.options
        self.witnesses: dict[Check, Witness] = {}
        self.assumed: dict[Check, list[str]] = defaultdict(list)
        self.tried: dict[str, bool] = {}
        self.attempts: list[Attempt] = []
        inline = inlining.accessors(pipeline.core) if options.discover else ()
        self.real = self.trusting = self._best(self._attempt(Model(options.ideal, inline=inline)))
        self.per_call = self.trusting is not self.attempts[0]
        self.unproved = self.trusting.failures
        if not options.ideal:
            self._distrust()
        self._refute(self.unproved, self.assumed, thorough=True)

    def heedless(self) -> Attempt:
        """An attempt in which runs go on past the checks that fail."""
        model = self.trusting.problem.model
        return self._attempt(model.but(doubted=self.unproved))

    def _attempt(self, model: Model) -> Attempt:
        self.attempts.append(Attempt(self._pipeline, model))
        return self.attempts[-1]

    def _best(self, attempt: Attempt) -> Attempt:
        """The ladder, cheap rungs first. A real bug ends the climb for its check."""
        self._refute(attempt.failures, (), thorough=False)
        self.tried = attempt.solver.tried
        attempt.climb(RUNGS[:2], self.witnesses)
        attempts = [attempt]
        for model in self._richer(attempt.problem.model):
            if self._is_settled(attempts[-1]):
                return attempts[-1]
            attempts.append(self._attempt(model))
            if model.deep:
                attempts[-1].climb(RUNGS[:2], self.witnesses)
        if self._is_settled(attempts[-1]):
            return attempts[-1]
        attempt.climb(RUNGS[2:], self._not_worth_more(attempt))
        for again in attempts[1:]:
            if not any(map(self._is_settled, attempts)) and not self.witnesses:
                again.climb({QUALIFIERS, AFFINE, SPACER, *attempt.rungs}, self.witnesses)
        return min(attempts, key=lambda each: len(each.failures))

    def _richer(self, model: Model) -> Iterator[Model]:
        if not self._pipeline.options.discover:
            return
        if not model.deep:
            yield model.but(deep=True)
        inline = inlining.as_many_as_fit(self._pipeline.core).union(model.inline)
        if len(inline) > len(model.inline):
            self.tried[PER_CALL] = True
            yield model.but(inline=inline)
            if not model.deep:
                yield model.but(inline=inline, deep=True)

    def _not_worth_more(self, attempt: Attempt) -> set[Check]:
        """Once the verdict is settled, an `assert false` or a missing case is likely reachable."""
        dead_ends = [check for check, own in attempt.failures.items() if own[0].goal.claim is FALSE]
        return {*self.witnesses, *(dead_ends if self.witnesses else ())}

    def _is_settled(self, attempt: Attempt) -> bool:
        return attempt.failures.keys() <= self.witnesses.keys()

    def _distrust(self) -> None:
        """Model as wrapping just the operations that cannot be shown to fit.

        If all the others fit, then no run has a first overflow among them, and they are exact.
        """
        strict, model = self._pipeline.options.strict, self.trusting.problem.model
        compares = self._entries_compare()
        wrapping: set[Operation] = set()
        doubted: set[Check] = set()
        for round in count():
            overflows = self.real.problem.constraints.overflows
            failed = {overflows[goal] for goal in self.real.unproved(list(overflows), strict)}
            # No exception stops a run at these, so what follows them is assumed as well.
            silent = {each for each in self.real.failures if each.unchecked or each.kind == "spec"}
            silent.difference_update(self.unproved, doubted)
            if not failed and not silent and (round or not compares):
                break
            wrapping, doubted = wrapping | failed, doubted | silent
            operations = wrapping if round < MOST_ROUNDS else EVERY_OPERATION
            self.real = self._attempt(
                model.but(wrapping=operations, ordered_entries=False, doubted=doubted)
            )
            self.real.climb(RUNGS if strict else self.trusting.rungs, self.unproved)
        trusted = [NO_OVERFLOW] * bool(wrapping) + [TOTAL_ORDER] * compares
        for check in self.real.failures:
            if check not in self.unproved:
                self.assumed[check] += trusted
        for goal in self.real.unproved(self.real.problem.constraints.limits, strict):
            if goal.check not in self.unproved and RANDOM_BOUND not in self.assumed[goal.check]:
                self.assumed[goal.check].append(RANDOM_BOUND)

    def _entries_compare(self) -> bool:
        core = self._pipeline.core
        entries = self._pipeline.entries.values()
        exposed: list[Binder] = [binder for each in entries for binder in each.values()]
        exposed += [function for function in core.functions if function.declared]
        return any(not core.compared.isdisjoint(free_variables(each.type)) for each in exposed)

    def _refute(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        unproved = [check for check in unproved if check not in self.witnesses]
        if not unproved and not assumed:
            return
        pipeline = self._pipeline
        with pipeline.phase("refute"):
            from liquid.witness.linking import File  # a proof pays nothing for these
            from liquid.witness.search import find_witnesses

            ideal = pipeline.options.ideal or not thorough  # overflow is left for the last search
            files = [
                File(u.name, u.given.program, u.module, own, [each.path for each in u.uses])
                for u, own in pipeline.definitions.items()
                if len(pipeline.units) > 1
            ]
            found = find_witnesses(
                pipeline.core, pipeline.callable(), unproved, assumed, ideal, thorough, files
            )
        # A failure that was caught settles nothing while there is still a search to come.
        kept = {check: each for check, each in found.items() if thorough or not each.caught}
        self.witnesses = kept | self.witnesses
