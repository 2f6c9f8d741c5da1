"""Going down the table of steps, for as long as that is worth its cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from operator import attrgetter

from liquid.core.analysis import inlining
from liquid.core.analysis.structure import has_structure
from liquid.driver import steps
from liquid.driver.allowance import allowance
from liquid.driver.attempt import Attempt
from liquid.driver.program import Problem, Slice
from liquid.driver.steps import Best, Enrichment, Reach, Step
from liquid.logic.dependence import nearest_sources
from liquid.logic.horn import Check
from liquid.logic.terms import FALSE
from liquid.refine.encoding import Encoding
from liquid.solve.solver import CHEAP_STRATEGIES, Failure, Strategy

GENERATION_WORK = 50  # for each character

Focus = Collection[Check] | None


def first_encoding(slice: Slice) -> Encoding:
    """The one that a check starts with, and whose constraints `horn` and `--trace` show."""
    return Encoding(slice.options.ideal)


class Escalation:
    """The attempts at a slice's checks, with exact arithmetic. It takes the first step at once.

    `problem_for` gives constraints. No proof is sought of the checks that are `failing`, to which
    the caller may add.
    """

    def __init__(
        self,
        slice: Slice,
        problem_for: Callable[[Encoding, Reach, Focus], Problem],
        failing: set[Check],
    ) -> None:
        self.slice, self._problem, self._failing = slice, problem_for, failing
        self.attempts: list[Attempt] = []
        first, *self._later = steps.OF_A_LARGE_SLICE if slice.is_large else steps.OF_A_SMALL_SLICE
        self.best = self.attempt(first_encoding(slice), first.reach)
        # For each check, the attempt that has proved it, or else the one whose failure is shown.
        self.deciding = dict.fromkeys(self.best.problem.constraints.checks, self.best)
        self.tried = self.best.solver.tried  # whether each strategy or enrichment was within budget
        self._made: dict[tuple[Reach, Enrichment | None], Attempt | None] = {}
        self._made[first.reach, None] = self.best
        self._richest = self.best.problem.encoding
        self._paid = self._effort()  # the work that does not count against the allowance
        if not slice.is_large:  # where the first strategy is slow, so are the others
            self._paid = min(self._paid, allowance(slice, False) // 4)

    @property
    def unproved(self) -> dict[Check, list[Failure]]:
        return {c: own for c, each in self.deciding.items() if (own := each.failures.get(c))}

    @property
    def strategies(self) -> set[Strategy]:
        """Those that proved something."""
        return {strategy for each in self.shares() for strategy in each.strategies}

    def shares(self) -> dict[Attempt, list[Check]]:
        """The checks that each attempt decides."""
        found: dict[Attempt, list[Check]] = defaultdict(list, {self.best: []})
        for check, attempt in self.deciding.items():
            found[attempt].append(check)
        return dict(found)

    def run(self, doubtful: Callable[[Attempt], set[Check]]) -> None:
        """Takes the later steps. A wider cone also gets the checks that overflow makes `doubtful`,
        since more facts may show that there is none."""
        for step in self._later:
            if step.encoding is None and (key := (step.reach, None)) not in self._made:
                focus = self.unproved.keys() - self._failing | doubtful(self.best)
                encoding = first_encoding(self.slice)
                self._made[key] = self.attempt(encoding, step.reach, focus) if focus else None
                self._take(step)
                self._paid = self._effort()
            elif self.unproved:
                self._take(step)

    def attempt(self, encoding: Encoding, reach: Reach, focus: Focus = None) -> Attempt:
        self.attempts.append(Attempt(self.slice, self._problem(encoding, reach, focus), focus))
        return self.attempts[-1]

    def repeat(self) -> None:
        """Repeats the proofs with fresh solvers, since a timeout leaves one unusable."""
        self.slice.forget_constraints()
        for spent, checks in self.shares().items():
            again = self.attempt(spent.problem.encoding, spent.problem.reach, spent.focus)
            again.escalate(spent.strategies, spent.failures)
            self.deciding |= dict.fromkeys(checks, again)
            self.best = again if spent is self.best else self.best

    def _take(self, step: Step) -> None:
        if isinstance(step.encoding, Best):
            attempt: Attempt | None = self.best
        else:
            if step.encoding and (step.reach, step.encoding) not in self._made:
                self._made[step.reach, step.encoding] = self._enrich(step.reach, step.encoding)
            attempt = self._made[step.reach, step.encoding]
        if not attempt:
            return
        before = len(self.unproved)
        if attempt.problem.cone:
            attempt.solver.tried = self.tried
        if self._is_worth_more() and (attempt is self.best or not self._has_failed(step)):
            strategies = (
                self.strategies if step.strategy is Strategy.QUALIFIERS else [step.strategy]
            )
            attempt.escalate(strategies, self._not_worth_more(attempt, step), self._left())
        self._adopt(attempt)
        if len(self.unproved) < before:
            self._paid = self._effort()

    def _has_failed(self, step: Step) -> bool:
        """Once a run has failed, the rest is tried less hard."""
        return step.strategy not in CHEAP_STRATEGIES and bool(self._failing)

    def _enrich(self, reach: Reach, enrichment: Enrichment) -> Attempt | None:
        focus = self.unproved.keys() - self._failing
        if not self._is_worth_more() or not (encoding := self._enriched(enrichment)):
            return None
        self._richest, last = encoding, self.attempts[-1]
        self.tried[enrichment] = self._is_worth_more(cost=GENERATION_WORK * self.slice.size)
        if not self.tried[enrichment]:
            return None
        all_or_none = reach is not Reach.WHOLE and self.slice.core.invariants
        problem = self._problem(encoding, reach, None if all_or_none else focus)
        growth = len(problem.constraints.system.clauses) / max(len(last.solver.system.clauses), 1)
        # It must leave as much again, for the strategies that come after it.
        self.tried[enrichment] = self._is_worth_more(cost=2 * int(last.first_effort * growth))
        if not self.tried[enrichment]:
            return None
        self.attempts.append(Attempt(self.slice, problem, None if all_or_none else focus))
        return self.attempts[-1]

    def _enriched(self, enrichment: Enrichment) -> Encoding | None:
        """None if it would not differ in anything that matters."""
        encoding, core = self._richest, self.slice.core
        if not self.slice.options.discover or False in map(self.tried.get, Enrichment):
            return None
        match enrichment:
            case Enrichment.STRUCTURE if not encoding.relational and has_structure(core):
                return encoding.but(relational=True)
            case Enrichment.SEGMENTS if self._needs_elements():
                return encoding.but(segments=True)
            case Enrichment.PER_CALL if inline := inlining.as_many_as_fit(core):
                return encoding.but(inline=inline)
        return None

    def _needs_elements(self) -> bool:
        """Whether a claim that may yet be proved depends on an element of a sequence."""
        return any(
            nearest_sources(own[0].goal, self.deciding[c].solver.system, attrgetter("is_element"))
            for c, own in self.unproved.items()
            if c not in self._failing
        )

    def _adopt(self, other: Attempt) -> None:
        """The proofs of cones add up. But encodings differ in where they rely on a declared
        invariant, so then one decides all the checks, as a whole attempt always does."""
        unproved = self.unproved
        is_alike = other.problem.encoding.richness == self.best.problem.encoding.richness
        if other.problem.cone and (is_alike or not self.slice.core.invariants):
            own = self.deciding.keys() if other.focus is None else other.focus
            proved = [check for check in own if check not in other.failures]
            if other is not self.best and is_alike and other.is_wider_than(self.best):
                self.deciding |= {check: other for check in own if check in unproved}
                self.deciding |= dict.fromkeys(proved, other)
                self.best = other
            elif new := [check for check in proved if check in unproved]:
                self.deciding |= dict.fromkeys(new, other)
                self.best = other if other.is_wider_than(self.best) else self.best
            return
        if any(check not in other.failures for check in unproved.keys() & (other.focus or ())):
            other.complete(self.strategies, self._failing)
        if other.focus is None and len(other.failures) < len(unproved):
            self.best = other
            self.deciding = dict.fromkeys(other.problem.constraints.checks, other)

    def _effort(self) -> int:
        return sum(each.solver.effort + each.generation_effort for each in self.attempts)

    def _left(self) -> int:
        """The allowance starts anew whenever a step proves something."""
        return allowance(self.slice, bool(self._failing)) - (self._effort() - self._paid)

    def _is_worth_more(self, cost: int = 0) -> bool:
        return not self.unproved.keys() <= self._failing and cost < self._left()

    def _not_worth_more(self, attempt: Attempt, step: Step) -> set[Check]:
        """The checks that are proved elsewhere, or that a run fails. Once there is such a run, an
        `assert false` or a missing case is likely reachable too."""
        dead_ends = [c for c, own in attempt.failures.items() if own[0].goal.claim is FALSE]
        settled = attempt.failures.keys() - self.unproved.keys() if attempt.problem.cone else ()
        return self._failing.union(settled, dead_ends if self._has_failed(step) else ())
