"""One try at a slice's checks, under one encoding."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy

from liquid.base.record import replaced
from liquid.driver.program import Problem, Slice
from liquid.driver.steps import Reach
from liquid.logic.horn import Check, Goal, Role
from liquid.refine.encoding import EVERY_OPERATION
from liquid.solve.solver import VARIABLE_WORK, Failure, Solver, Strategy

DEEPEST_RETRY = 2_000  # in facts on the way to a check


class Attempt:
    """The first strategy's answer, which `escalate` can improve. With a `focus`, it covers only
    those checks until the attempt is made `complete`."""

    def __init__(
        self, slice: Slice, problem: Problem, focus: Collection[Check] | None = None
    ) -> None:
        self.problem = problem
        self._slice = slice
        self.focus = focus
        goals = [
            goal
            for goal in self.problem.constraints.system.goals
            if focus is None or goal.check in focus
        ]
        with slice.phase("solve"):
            self.solver: Solver = self.problem.solver()
            self.failures = _by_check(self.solver.first_strategy(goals))
            hard = [each.goal for own in self.failures.values() for each in own if each.gave_up]
            if any(goal.context.depth <= DEEPEST_RETRY for goal in hard):
                self._try_without_joins(goals)
        self.first_effort = self.solver.effort
        self.generation_effort = VARIABLE_WORK * problem.generated

    def is_wider_than(self, other: Attempt) -> bool:
        return self.problem.reach is Reach.CALLERS or other.problem.reach is Reach.CALLEES

    def _try_without_joins(self, goals: Sequence[Goal]) -> None:
        """Solves again, keeping the κs of joins: eliminating many in a row makes one hard query."""
        solver = self.problem.solver(lambda kvar: kvar.role == Role.JOIN)
        failures = _by_check(solver.first_strategy(goals))
        if len(failures) < len(self.failures):
            self.solver, self.failures = solver, failures

    def with_overflow(self) -> Attempt:
        """Of a cone: the attempt at the checks that it has proved, where operations may wrap."""
        real = copy(self)
        real.problem = replaced(
            self.problem, encoding=self.problem.encoding.but(wrapping=EVERY_OPERATION)
        )
        with self._slice.phase("solve"):
            real.solver, failures = self.solver.with_overflow(
                lambda g: g.check not in self.failures
            )
        real.failures = self.failures | _by_check(failures)
        return real

    @property
    def strategies(self) -> set[Strategy]:
        """The strategies that proved something."""
        return {proof.strategy for proof in self.solver.proofs}

    def complete(self, strategies: Collection[Strategy], hopeless: Collection[Check]) -> None:
        """Decide the other checks too, with those strategies."""
        if self.focus is None:
            return
        goals = [goal for goal in self.solver.system.goals if goal.check not in self.focus]
        left = self.failures
        with self._slice.phase("solve"):
            self.failures = _by_check(self.solver.first_strategy(goals))
        self.escalate(strategies, hopeless)
        self.failures, self.focus = self.failures | left, None

    def escalate(
        self,
        strategies: Collection[Strategy],
        hopeless: Collection[Check],
        budget: float = math.inf,
    ) -> None:
        left = {check: own for check, own in self.failures.items() if check in hopeless}
        tried = [each for check, own in self.failures.items() if check not in left for each in own]
        with self._slice.phase("solve"):
            self.failures = left | _by_check(self.solver.escalate(tried, strategies, budget))

    def unproved(self, goals: Sequence[Goal], strategies: Collection[Strategy]) -> list[Goal]:
        """The side conditions that neither the solutions so far nor the strategies prove."""
        with self._slice.phase("solve"):
            proved = self.solver.follows(goals)
            failures = [Failure(goal, False) for goal in goals if goal not in proved]
            return [each.goal for each in self.solver.escalate(failures, strategies)]


def _by_check(failures: Sequence[Failure]) -> dict[Check, list[Failure]]:
    by_check: dict[Check, list[Failure]] = defaultdict(list)
    for failure in failures:
        by_check[failure.goal.check].append(failure)
    return dict(by_check)
