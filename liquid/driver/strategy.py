"""Deciding each check of a slice: proofs, then overflow, and failing runs in between."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from liquid.base.clock import OutOfTime, until
from liquid.base.source import Span
from liquid.driver.attempt import Attempt
from liquid.driver.escalation import Escalation
from liquid.driver.overflow import Overflow, is_silent
from liquid.driver.program import Problem, Slice
from liquid.driver.refutation import Refutation
from liquid.driver.steps import Reach
from liquid.logic.dependence import relying_on
from liquid.logic.horn import Check
from liquid.refine.encoding import Encoding
from liquid.solve.solver import Failure

RESERVE = 3  # times as long as the first attempt took


class Verification:
    """Decides a slice's checks.

    Its `proofs` take arithmetic to be exact. `Overflow` then says which of them hold as OCaml
    runs: the other checks are `assumed` or `ideal_only`.

    It raises `OutOfTime`, unless a `partial` result is welcome and there is one. It is then `late`:
    what it has proved or refuted stands, the rest was not fully tried, and its solvers are spent.
    """

    def __init__(self, slice: Slice, partial: bool = False) -> None:
        self.slice = slice
        self.refutation = Refutation(slice)
        self.late = False
        self._partial, self._thorough = partial, False
        self._overflows: dict[Attempt, Overflow] = {}
        start, deadline = time.monotonic(), slice.program.deadline()
        with until(deadline):
            self.proofs = Escalation(slice, self._problem, self.refutation.failing)
        # Nothing counts as proved before the overflow phase, so the later steps leave time for it.
        now = time.monotonic()
        reserve = min(RESERVE * (now - start), (deadline - now) / 2)
        with self._or_late(), until(deadline - reserve):
            self._refute(self.unproved, (), thorough=False)
            self.proofs.run(lambda attempt: self.overflow(attempt).doubtful)
        with until(slice.program.last_resort()):
            if self.late:
                self._overflows.clear()
                self.proofs.repeat()
            self.model_overflow(thorough=slice.options.strict and not self.late)
        if not self.late and (self.unproved or self.ideal_only or self.assumed):
            with self._or_late(), until(deadline):
                self._refute(self.unproved, [*self.ideal_only, *self.assumed], thorough=True)

    @property
    def unproved(self) -> dict[Check, list[Failure]]:
        return self.proofs.unproved

    def overflow(self, attempt: Attempt) -> Overflow:
        if attempt not in self._overflows or self._overflows[attempt].is_stale:
            self._overflows[attempt] = Overflow(
                self.slice, attempt, self.proofs.attempt, self._thorough
            )
        return self._overflows[attempt]

    def model_overflow(self, thorough: bool) -> None:
        """Sorts the checks that are proved with exact arithmetic by what else they need."""
        if thorough != self._thorough:
            self._overflows.clear()
        self._thorough = thorough
        self.assumed: dict[Check, list[str]] = {}
        self.ideal_only: dict[Check, list[Span]] = {}
        for attempt, checks in self.proofs.shares().items():
            assumed, ideal_only = self.overflow(attempt).settle(checks)
            self.assumed |= assumed
            self.ideal_only |= ideal_only
        if self.slice.is_large:
            self._spread_assumptions()

    def _spread_assumptions(self) -> None:
        """A run goes on past a silent failure, so a proof that needs such a check to be passed
        shares its status. Whole attempts see to this in their rounds of overflow."""
        doubted: set[Check] = set()
        while silent := set(filter(is_silent, self.ideal_only)) - doubted:
            doubted |= silent
            operations = list({span: None for each in silent for span in self.ideal_only[each]})
            for again in self._without(silent, doubted, self.ideal_only):
                wrapped = again.with_overflow().failures.keys() - self.assumed.keys()
                for check in [*again.failures, *wrapped]:
                    self.assumed.pop(check, None)
                    self.ideal_only[check] = operations
        while silent := set(filter(is_silent, self.assumed)) - doubted:
            doubted |= silent
            assumptions = list({text: None for each in self.assumed.values() for text in each})
            for again in self._without(silent, doubted, [*self.assumed, *self.ideal_only]):
                self.assumed |= dict.fromkeys(again.with_overflow().failures, assumptions)

    def _without(
        self, silent: set[Check], doubted: set[Check], settled: Collection[Check]
    ) -> Iterator[Attempt]:
        """Repeats the proofs that may rely on the `silent` checks, trusting no `doubted` one."""
        for attempt, checks in self.proofs.shares().items():
            relying = relying_on(attempt.solver.system, silent).intersection(checks)
            if relying := relying.difference(attempt.failures, settled):
                encoding = attempt.problem.encoding.but(doubted=set(doubted))
                again = self.proofs.attempt(encoding, attempt.problem.reach, relying)
                again.escalate(attempt.strategies, ())
                yield again

    def heedless(self, checks: Collection[Check]) -> Attempt:
        """An attempt at the checks in which runs go on past those that fail."""
        problem = self.proofs.best.problem
        return self.proofs.attempt(
            problem.encoding.but(doubted=self.unproved), problem.reach, checks
        )

    @contextmanager
    def _or_late(self) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            if not self._partial:
                raise
            self.late = True

    def _problem(
        self, encoding: Encoding, reach: Reach, focus: Collection[Check] | None
    ) -> Problem:
        if reach is Reach.WHOLE:
            return self.slice.problem(encoding)
        return self.slice.cone(encoding, reach, focus)

    def _refute(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        self.refutation.search(unproved, assumed, thorough)
