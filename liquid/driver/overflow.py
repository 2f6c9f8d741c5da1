"""Which of the checks that hold over unbounded integers also hold as OCaml runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import count

from liquid.base.source import Span
from liquid.driver.attempt import Attempt
from liquid.driver.program import Slice
from liquid.driver.steps import Reach
from liquid.logic.dependence import nearest_sources
from liquid.logic.horn import Check, Goal
from liquid.logic.terms import Var
from liquid.refine.encoding import EVERY_OPERATION, Encoding, Operation
from liquid.report import Kind
from liquid.solve.solver import CHEAP_STRATEGIES, STRATEGIES
from liquid.typed.types import free_variables

NOT_HUGE = "no run is huge (2^30 steps or elements)"
TOTAL_ORDER = "compared values of an entry's type variables are totally ordered and immutable"
# Once an operation wraps, others may stop fitting. After so many rounds, all are taken to wrap,
# which costs proofs all over the program: real code settles in about three.
MAX_ROUNDS = 6


class Overflow:
    """Sorts the checks that `exact` has proved, taking no operation to overflow.

    Those that `real` proves too need no assumption, and the rest are `doubtful`. `attempt` makes a
    new attempt, at all the checks or at some. If `thorough`, it tries every strategy, even to show
    that operations fit.
    """

    def __init__(
        self,
        slice: Slice,
        exact: Attempt,
        attempt: Callable[[Encoding, Reach, Collection[Check] | None], Attempt],
        thorough: bool,
    ) -> None:
        self._exact, self._unproved = exact, set(exact.failures)
        self._attempt = attempt
        self._side_strategies = STRATEGIES if thorough else ()
        self._strategies = STRATEGIES if thorough else exact.strategies
        self._wraps = self._compares = False
        self.real = exact
        self.assuming = [exact]  # the proofs of what is assumed
        self._failed: list[Check] = []
        self._too_large: list[Check] = []
        if not exact.problem.encoding.ideal:
            if exact.problem.cone:
                self.real, self._wraps = exact.with_overflow(), True
            else:
                self._compares = _entries_compare(slice)
                self._in_every_run()
            self._failed = [check for check in self.real.failures if check not in exact.failures]
            limits = self.real.problem.constraints.arithmetic.limits
            self._too_large = self._past_limits(self.real, limits)

    @property
    def is_stale(self) -> bool:
        """Whether `exact` has since proved more checks, which this has not sorted."""
        return self._exact.failures.keys() != self._unproved

    @property
    def doubtful(self) -> set[Check]:
        return {*self._failed, *self._too_large}

    def settle(
        self, checks: Collection[Check]
    ) -> tuple[dict[Check, list[str]], dict[Check, list[Span]]]:
        """Of the doubtful ones among them, those that can fail only in a huge run or by an
        unordered value, with those assumptions. Then those that may fail in any run, with the
        operations that may wrap, or with none if it is a bound that may be too large."""
        failed, too_large = [
            [c for c in own if c in checks] for own in (self._failed, self._too_large)
        ]
        ideal_only = {}
        if too_large or (failed and self._wraps):
            ideal_only = self._unless_huge(failed, too_large)
        assumed = {
            check: [NOT_HUGE] * (self._wraps or check in too_large)
            + [TOTAL_ORDER] * (self._compares and check in failed)
            for check in (*failed, *too_large)
            if check not in ideal_only
        }
        return assumed, ideal_only

    def _in_every_run(self) -> None:
        """Models as wrapping just the operations that cannot be shown to fit.

        If all the others fit, then no run has a first overflow among them, and they are exact.
        """
        encoding = self._exact.problem.encoding.but(ordered_entries=not self._compares)
        unproved = self._exact.failures
        doubted: set[Check] = set()
        wrapping: set[Operation] = set()
        for round in count():
            overflows = self.real.problem.constraints.arithmetic.overflows
            failed = {overflows[g] for g in self.real.unproved([*overflows], self._side_strategies)}
            silent = silent_failures(self.real).difference(unproved, doubted)
            if not failed and not silent and (round or not self._compares):
                return
            wrapping, doubted = wrapping | failed, doubted | silent
            self._wraps = bool(wrapping)
            modelled = wrapping if round < MAX_ROUNDS else EVERY_OPERATION
            encoding = encoding.but(wrapping=modelled, doubted=doubted)
            self.real = self._attempt(encoding, Reach.WHOLE, None)
            self.real.escalate(self._strategies, unproved)

    def _unless_huge(
        self, failed: Collection[Check], too_large: Collection[Check]
    ) -> dict[Check, list[Span]]:
        """Tries the checks again, in the runs that growth.py describes."""
        problem = self._exact.problem
        wrapping = self.real.problem.encoding.wrapping
        encoding = problem.encoding.but(huge_runs=False, wrapping=wrapping)
        focus = [*failed, *too_large] if problem.cone else None
        while True:
            attempt = self._attempt(encoding, problem.reach, focus)
            hopeless = attempt.failures.keys() - failed
            attempt.escalate(
                {*self._strategies, *(() if problem.cone else CHEAP_STRATEGIES)}, hopeless
            )
            silent = silent_failures(attempt).difference(self._exact.failures)
            if silent.issubset(encoding.doubted) or problem.cone:
                break
            encoding = encoding.but(doubted=silent.union(encoding.doubted))
        constraints = attempt.problem.constraints
        wrapped = constraints.arithmetic.wrapped

        @cache
        def may_wrap(result: Var) -> bool:
            fits = wrapped.get(result)
            return bool(fits and attempt.unproved([fits], self._side_strategies))

        self.assuming = [attempt]
        ideal_only: dict[Check, list[Span]] = {}
        for check in [each for each in failed if each in attempt.failures]:
            sources = nearest_sources(attempt.failures[check][0].goal, constraints.system, may_wrap)
            if sources or problem.cone or any(map(may_wrap, wrapped)):
                ideal_only[check] = list(dict.fromkeys([wrapped[e].check.span for e in sources]))
            else:  # nothing wraps in these runs, so the first proof holds of them
                self.assuming = [attempt, self._exact]
        limits = [goal for goal in constraints.arithmetic.limits if goal.check in too_large]
        for check in self._past_limits(attempt, limits):
            ideal_only.setdefault(check, [])
        return ideal_only

    def _past_limits(self, attempt: Attempt, limits: Sequence[Goal]) -> list[Check]:
        goals = [goal for goal in limits if goal.check not in self._exact.failures]
        return [goal.check for goal in attempt.unproved(goals, self._side_strategies)]


def is_silent(check: Check) -> bool:
    """An `unsafe_` operation or a `val` raises nothing, so a run goes past its failure."""
    return check.unchecked or check.kind is Kind.SPEC


def silent_failures(attempt: Attempt) -> set[Check]:
    return set(filter(is_silent, attempt.failures))


def _entries_compare(slice: Slice) -> bool:
    core = slice.core
    exposed = [binder for each in slice.entries.values() for binder in each.values()]
    exposed += [function for function in core.functions if function.declared]
    return any(not core.compared.isdisjoint(free_variables(each.type)) for each in exposed)
