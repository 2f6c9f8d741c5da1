"""Deciding each check of a slice, by going down the table of steps while that is worth its cost."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from operator import attrgetter

from liquid.base.clock import OutOfTime, until
from liquid.base.record import Tag
from liquid.base.source import Span
from liquid.core.analysis import inlining
from liquid.core.analysis.structure import has_structure
from liquid.driver import steps
from liquid.driver.allowance import allowance
from liquid.driver.attempt import Attempt
from liquid.driver.overflow import Overflow, is_silent
from liquid.driver.program import Problem, Slice
from liquid.driver.refutation import Refutation
from liquid.driver.steps import Best, Enrichment, Reach, Step
from liquid.logic.dependence import nearest_sources, relying_on
from liquid.logic.horn import Check
from liquid.logic.terms import FALSE
from liquid.refine.encoding import Encoding
from liquid.solve.solver import CHEAP_STRATEGIES, Failure, Strategy

GENERATION_WORK = 50  # for each character
RESERVE = 3  # times as long as the first attempt took


def first_encoding(slice: Slice) -> Encoding:
    """The one that a check starts with, and whose constraints `horn` and `--trace` show."""
    return Encoding(slice.options.ideal)


class Verification:
    """Decides a slice's checks.

    Each step takes arithmetic to be exact. `Overflow` then says which of its proofs hold as OCaml
    runs: the other checks are `assumed` or `ideal_only`.

    It raises `OutOfTime`, unless a `partial` result is welcome and there is one. It is then `late`:
    what it has proved or refuted stands, the rest was not fully tried, and its solvers are spent.
    """

    def __init__(self, slice: Slice, partial: bool = False) -> None:
        self.slice = slice
        self.refutation = Refutation(slice)
        self.tried: dict[Tag, bool] = {}  # whether each strategy or enrichment was within budget
        self.attempts: list[Attempt] = []
        self.late = False
        self._partial, self._thorough = partial, False
        self._made: dict[tuple[Reach, Enrichment | None], Attempt | None] = {}
        self._overflows: dict[Attempt, Overflow] = {}
        first, *later = steps.OF_A_LARGE_SLICE if slice.is_large else steps.OF_A_SMALL_SLICE
        start, deadline = time.monotonic(), slice.program.deadline()
        with until(deadline):
            self._begin(first)
        # Nothing counts as proved before the overflow phase, so the later steps leave time for it.
        now = time.monotonic()
        reserve = min(RESERVE * (now - start), (deadline - now) / 2)
        with self._or_late(), until(deadline - reserve):
            self._refute(self.unproved, (), thorough=False)
            for step in later:
                if self.unproved or step.reach is Reach.CALLERS and step.encoding is None:
                    self._take(step)
        with until(slice.program.last_resort()):
            if self.late:
                self._repeat()
            self.model_overflow(thorough=slice.options.strict and not self.late)
        if not self.late and (self.unproved or self.ideal_only or self.assumed):
            with self._or_late(), until(deadline):
                self._refute(self.unproved, [*self.ideal_only, *self.assumed], thorough=True)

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

    def overflow(self, attempt: Attempt) -> Overflow:
        if attempt not in self._overflows or self._overflows[attempt].is_stale:
            self._overflows[attempt] = Overflow(self.slice, attempt, self._attempt, self._thorough)
        return self._overflows[attempt]

    def model_overflow(self, thorough: bool) -> None:
        """Sorts the checks that are proved with exact arithmetic by what else they need."""
        if thorough != self._thorough:
            self._overflows.clear()
        self._thorough = thorough
        self.assumed: dict[Check, list[str]] = {}
        self.ideal_only: dict[Check, list[Span]] = {}
        for attempt, checks in self.shares().items():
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
        for attempt, checks in self.shares().items():
            relying = relying_on(attempt.solver.system, silent).intersection(checks)
            if relying := relying.difference(attempt.failures, settled):
                encoding = attempt.problem.encoding.but(doubted=set(doubted))
                again = self._attempt(encoding, attempt.problem.reach, relying)
                again.escalate(attempt.strategies, ())
                yield again

    def heedless(self, checks: Collection[Check]) -> Attempt:
        """An attempt at the checks in which runs go on past those that fail."""
        problem = self.best.problem
        return self._attempt(problem.encoding.but(doubted=self.unproved), problem.reach, checks)

    @contextmanager
    def _or_late(self) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            if not self._partial:
                raise
            self.late = True

    def _begin(self, step: Step) -> None:
        self.best = self._attempt(first_encoding(self.slice), step.reach)
        self._made[step.reach, None] = self.best
        self._richest = self.best.problem.encoding
        self.tried, self._paid = self.best.solver.tried, self._effort()
        if not self.slice.is_large:  # where the first strategy is slow, so are the others
            self._paid = min(self._paid, allowance(self.slice, False) // 4)
        # For each check, the attempt that has proved it, or else the one whose failure is shown.
        self.deciding = dict.fromkeys(self.best.problem.constraints.checks, self.best)

    def _take(self, step: Step) -> None:
        if isinstance(step.encoding, Best):
            attempt: Attempt | None = self.best
        elif (key := (step.reach, step.encoding)) in self._made:
            attempt = self._made[key]
        else:
            attempt = self._made[key] = self._new(*key)
        if not attempt:
            return
        if attempt.problem.cone:
            attempt.solver.tried = self.tried
        is_first = step.strategy is Strategy.QUALIFIERS
        if self._is_worth_more() and (attempt is self.best or not self._has_failed(step)):
            strategies = self.strategies if is_first else [step.strategy]
            attempt.escalate(strategies, self._not_worth_more(attempt, step), self._left())
        before = len(self.unproved)
        self._adopt(attempt)
        if len(self.unproved) < before or (is_first and not step.encoding):
            self._paid = self._effort()

    def _has_failed(self, step: Step) -> bool:
        """Once a run has failed, the rest is tried less hard."""
        return step.strategy not in CHEAP_STRATEGIES and bool(self.refutation.failing)

    def _new(self, reach: Reach, enrichment: Enrichment | None) -> Attempt | None:
        focus = self.unproved.keys() - self.refutation.failing
        if not enrichment:  # more facts may also show that nothing overflows
            focus |= self.overflow(self.best).doubtful
            return self._attempt(first_encoding(self.slice), reach, focus) if focus else None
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
            if c not in self.refutation.failing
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
            other.complete(self.strategies, self.refutation.failing)
        if other.focus is None and len(other.failures) < len(unproved):
            self.best = other
            self.deciding = dict.fromkeys(other.problem.constraints.checks, other)

    def _effort(self) -> int:
        return sum(each.solver.effort + each.generation_effort for each in self.attempts)

    def _left(self) -> int:
        """The allowance starts anew whenever a step proves something."""
        return allowance(self.slice, bool(self.refutation.failing)) - (self._effort() - self._paid)

    def _is_worth_more(self, cost: int = 0) -> bool:
        return not self.unproved.keys() <= self.refutation.failing and cost < self._left()

    def _not_worth_more(self, attempt: Attempt, step: Step) -> set[Check]:
        """The checks that are proved elsewhere, or that a run fails. Once there is such a run, an
        `assert false` or a missing case is likely reachable too."""
        dead_ends = [c for c, own in attempt.failures.items() if own[0].goal.claim is FALSE]
        settled = attempt.failures.keys() - self.unproved.keys() if attempt.problem.cone else ()
        return self.refutation.failing.union(settled, dead_ends if self._has_failed(step) else ())

    def _repeat(self) -> None:
        """Repeats the proofs with fresh solvers, since a timeout leaves one unusable."""
        self.slice.forget_constraints()
        self._overflows.clear()
        for spent, checks in self.shares().items():
            again = self._attempt(spent.problem.encoding, spent.problem.reach, spent.focus)
            again.escalate(spent.strategies, spent.failures)
            self.deciding |= dict.fromkeys(checks, again)
            self.best = again if spent is self.best else self.best

    def _problem(
        self, encoding: Encoding, reach: Reach, focus: Collection[Check] | None
    ) -> Problem:
        if reach is Reach.WHOLE:
            return self.slice.problem(encoding)
        return self.slice.cone(encoding, reach, focus)

    def _attempt(
        self, encoding: Encoding, reach: Reach, focus: Collection[Check] | None = None
    ) -> Attempt:
        self.attempts.append(Attempt(self.slice, self._problem(encoding, reach, focus), focus))
        return self.attempts[-1]

    def _refute(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        self.refutation.search(unproved, assumed, thorough)
