"""Which of the checks that hold over unbounded integers also hold as OCaml runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import count

from liquid.base.source import Span
from liquid.driver.attempt import Attempt
from liquid.driver.program import Slice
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

    Those that `real` proves too need no assumption. Of the rest, the `assumed` ones can fail only
    in a huge run or by an unordered value, and the `ideal_only` ones may fail in any run.
    `attempt` makes a new attempt, at all the checks or at some. If `thorough`, it tries every
    strategy, even to show that operations fit.
    """

    def __init__(
        self,
        slice: Slice,
        exact: Attempt,
        attempt: Callable[[Encoding, Collection[Check] | None], Attempt],
        thorough: bool,
    ) -> None:
        self._exact = exact
        self._attempt = attempt
        self._side_strategies = STRATEGIES if thorough else ()
        self._strategies = STRATEGIES if thorough else exact.strategies
        self._wrapping: set[Operation] = set()
        self.real = exact
        self.assuming = [exact]  # the proofs of what is assumed
        self.assumed: dict[Check, list[str]] = {}
        # Each with the operations that may wrap. With none, it is a bound that may be too large.
        self.ideal_only: dict[Check, list[Span]] = {}
        if exact.problem.encoding.ideal:
            return
        compares = _entries_compare(slice)
        self._in_every_run(compares)
        failed = [check for check in self.real.failures if check not in exact.failures]
        too_large = self._too_large(self.real, self.real.problem.constraints.arithmetic.limits)
        doubtful = dict.fromkeys([*failed, *too_large])
        if doubtful and (self._wrapping or too_large):
            self._unless_huge(failed, too_large)
        for check in doubtful.keys() - self.ideal_only.keys():
            huge = bool(self._wrapping) or check in too_large
            self.assumed[check] = [NOT_HUGE] * huge + [TOTAL_ORDER] * (compares and check in failed)

    def _in_every_run(self, compares: bool) -> None:
        """Model as wrapping just the operations that cannot be shown to fit.

        If all the others fit, then no run has a first overflow among them, and they are exact.
        """
        encoding, unproved = self._exact.problem.encoding, self._exact.failures
        doubted: set[Check] = set()
        proved = None
        if self._exact.problem.cone:
            proved = set(self._exact.problem.constraints.checks).difference(unproved)
        for round in count():
            overflows = self.real.problem.constraints.arithmetic.overflows
            failed = {overflows[g] for g in self.real.unproved([*overflows], self._side_strategies)}
            if proved and not round and self._exact.problem.constraints.arithmetic.wrapped:
                failed = {None}
            silent = silent_failures(self.real).difference(unproved, doubted)
            if not failed and not silent and (round or not compares):
                return
            self._wrapping, doubted = self._wrapping | failed, doubted | silent
            wrapping = self._wrapping if round < MAX_ROUNDS else EVERY_OPERATION
            self.real = self._attempt(
                encoding.but(wrapping=wrapping, ordered_entries=not compares, doubted=doubted), proved
            )
            self.real.escalate(self._strategies, unproved)

    def _unless_huge(self, failed: Collection[Check], too_large: Collection[Check]) -> None:
        """Tries the checks again, in the runs that growth.py describes."""
        encoding = self._exact.problem.encoding.but(
            huge_runs=False, wrapping=self.real.problem.encoding.wrapping
        )
        while True:
            attempt = self._attempt(encoding, [*failed, *too_large])
            attempt.escalate({*self._strategies, *CHEAP_STRATEGIES}, ())
            if (silent := silent_failures(attempt)).issubset(encoding.doubted):
                break
            encoding = encoding.but(doubted=silent.union(encoding.doubted))
        constraints = attempt.problem.constraints

        @cache
        def may_wrap(result: Var) -> bool:
            fits = constraints.arithmetic.wrapped.get(result)
            return bool(fits and attempt.unproved([fits], self._side_strategies))

        self.assuming = [attempt]
        for check, failures in attempt.failures.items():
            sources = nearest_sources(failures[0].goal, constraints.system, may_wrap)
            if sources or any(map(may_wrap, constraints.arithmetic.wrapped)):
                places = [constraints.arithmetic.wrapped[each].check.span for each in sources]
                self.ideal_only[check] = list(dict.fromkeys(places))
            else:  # nothing wraps in these runs, so the first proof holds of them
                self.assuming = [attempt, self._exact]
        limits = [goal for goal in constraints.arithmetic.limits if goal.check in too_large]
        for check in self._too_large(attempt, limits):
            self.ideal_only.setdefault(check, [])

    def _too_large(self, attempt: Attempt, limits: Sequence[Goal]) -> list[Check]:
        goals = [goal for goal in limits if goal.check not in self._exact.failures]
        return [goal.check for goal in attempt.unproved(goals, self._side_strategies)]


def silent_failures(attempt: Attempt) -> set[Check]:
    """The unproved `unsafe_` operations and `val`s. They raise nothing, so a run goes past them."""
    return {each for each in attempt.failures if each.unchecked or each.kind is Kind.SPEC}


def _entries_compare(slice: Slice) -> bool:
    core = slice.core
    exposed = [binder for each in slice.entries.values() for binder in each.values()]
    exposed += [function for function in core.functions if function.declared]
    return any(not core.compared.isdisjoint(free_variables(each.type)) for each in exposed)
