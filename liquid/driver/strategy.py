"""Deciding each check of a slice: which encodings and strategies to try, and how hard."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import compress
from operator import attrgetter
from typing import TYPE_CHECKING

from liquid.base.clock import OutOfTime, until
from liquid.base.record import Tag, replaced
from liquid.core.analysis import inlining
from liquid.core.analysis.structure import has_structure
from liquid.driver.attempt import Attempt
from liquid.driver.overflow import Overflow
from liquid.driver.program import Problem, Slice
from liquid.logic.dependence import nearest_sources
from liquid.logic.horn import Check
from liquid.logic.terms import FALSE
from liquid.refine.encoding import Encoding
from liquid.solve.solver import CHEAP_STRATEGIES, STRATEGIES, Strategy
from liquid.typed.types import Arrow, expand

if TYPE_CHECKING:
    from liquid.witness.witness import Findings, Witness

# The work that may go into checks that the first strategy leaves, in Z3's units: about ten
# seconds, and more for a long file.
ALLOWANCE, ALLOWANCE_PER_CHECK = 70_000_000, 200_000
RESERVE = 3  # times as long as the first attempt took


class Enrichment(Tag):
    """What a richer encoding adds."""

    STRUCTURE = "relations within data"
    SEGMENTS = "array segments"
    PER_CALL = "templates per call"


def first_encoding(slice: Slice) -> Encoding:
    """The one that a check starts with, and whose constraints `horn` and `--trace` show."""
    return Encoding(slice.options.ideal)


class Verification:
    """Decides a slice's checks.

    The attempt `no_overflow` takes arithmetic to be exact, and `real` assumes nothing. A check
    that only the first proves is `assumed` or `ideal_only`.

    It raises `OutOfTime`, unless a `partial` result is welcome and there is one. It is then `late`:
    what it has proved or refuted stands, the rest was not fully tried, and its solvers are spent.
    """

    def __init__(self, slice: Slice, partial: bool = False) -> None:
        self.slice = slice
        options = slice.options
        self.witnesses: dict[Check, Witness] = {}
        self.obstacles: dict[Check, str] = {}  # what the top level does that keeps runs from them
        self.tried: dict[Tag, bool] = {}  # whether each strategy or enrichment was within budget
        self.attempts: list[Attempt] = []
        self.saw_failure = False  # of the slice alone, which the rest of the program may prevent
        self._failing: set[Check] = set()  # even then they have no proof, so none is sought
        self.late = False
        self._partial = partial
        start, deadline = time.monotonic(), slice.program.deadline()
        with until(deadline):
            self.no_overflow = self._attempt(first_encoding(slice))
        # Nothing counts as proved before the overflow phase, so escalation leaves time for that.
        now = time.monotonic()
        reserve = min(RESERVE * (now - start), (deadline - now) / 2)
        with self._or_late(), until(deadline - reserve):
            self.no_overflow = self._best(self.no_overflow)
        if self.late:
            with until(slice.program.last_resort()):
                self.no_overflow = self._repeated(self.no_overflow)
        first, last = self.attempts[0].problem.encoding, self.no_overflow.problem.encoding
        added = last.relational > first.relational, last.segments, last.inline
        self.enriched = list(compress(Enrichment, added))
        self.unproved = self.no_overflow.failures
        with until(slice.program.last_resort()):
            self.model_overflow(thorough=options.strict and not self.late)
        if not self.late and (self.unproved or self.ideal_only or self.assumed):
            with self._or_late(), until(deadline):
                self._refute(self.unproved, [*self.ideal_only, *self.assumed], thorough=True)

    @contextmanager
    def _or_late(self) -> Iterator[None]:
        try:
            yield
        except OutOfTime:
            if not self._partial:
                raise
            self.late = True

    def _repeated(self, interrupted: Attempt) -> Attempt:
        """Repeats its proofs with a fresh solver, since a timeout leaves one unusable."""
        again = self._attempt(interrupted.problem.encoding)
        again.escalate(interrupted.strategies, interrupted.failures)
        return again

    def heedless(self) -> Attempt:
        """An attempt in which runs go on past the checks that fail."""
        encoding = self.no_overflow.problem.encoding
        return self._attempt(encoding.but(doubted=self.unproved))

    def _problem(self, encoding: Encoding, focus: Collection[Check] | None = None) -> Problem:
        slice = self.slice
        if not slice.is_large:
            return slice.problem(encoding)
        first = self.attempts[0] if self.attempts else None
        if first and encoding.wrapping and vars(encoding.but(wrapping=(), doubted=())) == vars(first.problem.encoding) and not encoding.doubted:
            return replaced(first.problem, encoding=encoding, start=first.solver.fixpoint.solution)
        return slice.problem_for(encoding, focus)

    def _attempt(self, encoding: Encoding, focus: Collection[Check] | None = None) -> Attempt:
        self.attempts.append(Attempt(self.slice, self._problem(encoding, focus), focus))
        return self.attempts[-1]

    def _best(self, first: Attempt) -> Attempt:
        """Escalates, cheap strategies first. A check that a run fails gets no more of them."""
        self._refute(first.failures, (), thorough=False)
        self.tried = first.solver.tried
        if self.slice.is_large:
            return first
        first.escalate(CHEAP_STRATEGIES, self._failing)
        best = first
        if not self._is_worth_more(best):  # finding the richer encodings walks the whole program
            return best
        for name, encoding in self._richer(first):
            if not self._is_worth_more(best):
                return best
            problem, last = self._problem(encoding), self.attempts[-1].solver
            growth = len(problem.constraints.system.clauses) / max(len(last.system.clauses), 1)
            self.tried[name] = self._is_worth_more(best, cost=int(last.effort * growth))
            if not self.tried[name]:
                break
            again = Attempt(self.slice, problem, best.failures.keys() - self._failing)
            self.attempts.append(again)
            again.escalate(best.strategies, ())
            best = self.no_overflow = self._better(best, again)
        for attempt in sorted(self.attempts, key=lambda each: each is not best):
            for strategy in STRATEGIES[1:]:
                wanted = (
                    attempt is first
                    or attempt is best
                    or strategy in {Strategy.AFFINE, Strategy.SPACER, *best.strategies}
                )
                if wanted and self._is_worth_more(best) and (attempt is best or not self._failing):
                    attempt.escalate([strategy], self._not_worth_more(attempt))
                    best = self.no_overflow = self._better(best, attempt)
        return best

    def _richer(self, first: Attempt) -> Iterator[tuple[Enrichment, Encoding]]:
        """The encodings to try next. Each adds to the one before."""
        if not self.slice.options.discover:
            return
        encoding = first.problem.encoding
        if not encoding.relational and has_structure(self.slice.core):
            yield Enrichment.STRUCTURE, (encoding := encoding.but(relational=True))
        if self._needs_elements(self.no_overflow):
            yield Enrichment.SEGMENTS, (encoding := encoding.but(segments=True))
        if inline := inlining.as_many_as_fit(self.slice.core):
            yield Enrichment.PER_CALL, encoding.but(inline=inline)

    def _needs_elements(self, attempt: Attempt) -> bool:
        """Whether a claim that may yet be proved depends on an element of a sequence."""
        open = [own for check, own in attempt.failures.items() if check not in self._failing]
        system = attempt.solver.system
        return any(nearest_sources(own[0].goal, system, attrgetter("is_element")) for own in open)

    def _better(self, best: Attempt, other: Attempt) -> Attempt:
        """The one that fails fewer checks. `other` is completed only if it proved something new."""
        if any(check not in other.failures for check in best.failures.keys() & (other.focus or ())):
            other.complete(best.strategies, self._failing)
        return other if other.focus is None and len(other.failures) < len(best.failures) else best

    def _is_worth_more(self, best: Attempt, cost: int = 0) -> bool:
        if best.failures.keys() <= self._failing:
            return False
        allowance = ALLOWANCE + ALLOWANCE_PER_CHECK * len(self.slice.core.checks)
        return sum(each.solver.effort for each in self.attempts) + cost < allowance

    def _not_worth_more(self, attempt: Attempt) -> set[Check]:
        """The checks to give up on: those that a run fails, and once there is one, any
        `assert false` or missing case, which is then likely reachable."""
        dead_ends = [check for check, own in attempt.failures.items() if own[0].goal.claim is FALSE]
        return {*self._failing, *(dead_ends if self._failing else ())}

    def model_overflow(self, thorough: bool) -> None:
        """Sorts the checks that `no_overflow` proves by what else they need."""
        self.overflow = Overflow(self.slice, self.no_overflow, self._attempt, thorough)
        self.real = self.overflow.real
        self.assumed, self.ideal_only = self.overflow.assumed, self.overflow.ideal_only

    def _refute(
        self, unproved: Collection[Check], assumed: Collection[Check], thorough: bool
    ) -> None:
        unproved = [check for check in unproved if check not in self.witnesses]
        if not unproved and not assumed:
            return
        slice = self.slice
        with slice.phase("refute"):
            ideal = slice.options.ideal or not thorough  # overflow is left for the last search
            own = _search(slice, unproved, assumed, ideal, thorough)
            found = own.witnesses
            calls = any(isinstance(expand(type), Arrow) for _, _, type in slice.callable())
            self.obstacles.update(dict.fromkeys([*unproved, *assumed], own.obstacle * calls))
            self.saw_failure |= bool(found)
            self._failing.update([check for check, run in found.items() if not run.caught])
            # A witness is a run of the whole program, whose top level may do more than this slice.
            if found and (wider := slice.with_surroundings()):
                real = _search(wider, unproved, assumed, ideal, thorough, found)
                self.obstacles.update(dict.fromkeys(found, real.obstacle))
                wanted = {*found, *unproved, *assumed}
                found = {check: run for check, run in real.witnesses.items() if check in wanted}
        # A failure that was caught settles nothing while there is still a search to come.
        kept = {check: each for check, each in found.items() if thorough or not each.caught}
        self.witnesses = kept | self.witnesses
        self._failing.update(kept)


def _search(
    slice: Slice,
    unproved: Collection[Check],
    assumed: Collection[Check],
    ideal: bool,
    thorough: bool,
    likely: Mapping[Check, Witness] = {},
) -> Findings:
    from liquid.witness.linking import File  # a proof pays nothing for these
    from liquid.witness.search import find_witnesses

    files = [
        File(u.client_name, u.given.program, u.module, own, [each.path for each in u.uses])
        for u, own in slice.definitions.items()
        if len(slice.units) > 1
    ]
    # The witness of a single file is appended to it.
    covered = () if files else slice.units[0].typed.covered
    entries = [e for e in slice.callable() if not {e[0], e[0].partition(".")[0]} & {*covered}]
    return find_witnesses(slice.core, entries, unproved, assumed, ideal, thorough, files, likely)
