"""Proving a system's goals: with the cheap qualifiers first, and all of them for what remains."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from liquid.logic.horn import Context, Goal, Subject, System, Unknown
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import FALSE, TRUE, Term, conjoin
from liquid.record import Record
from liquid.solve.candidates import Candidates
from liquid.solve.elimination import Premises
from liquid.solve.fixpoint import Fixpoint, weaken
from liquid.solve.instantiation import Instantiator
from liquid.solve.mining import Miner
from liquid.solve.smt import Smt


class Failure(Record):
    goal: Goal
    gave_up: bool  # Z3 ran out of budget, rather than finding the claim not implied


class Solver:
    """`discover` turns on elimination and mining. `keep` names unknowns never to eliminate."""

    def __init__(
        self,
        system: System,
        defaults: Sequence[Qualifier],
        supplied: Sequence[Qualifier],
        discover: bool = True,
        keep: Callable[[Unknown], bool] = lambda _: False,
    ) -> None:
        self._system = system
        self.root = system.root
        self.variables = system.variables
        self._defaults = defaults
        self._supplied = supplied
        self._miner = Miner(system.variables) if discover else None
        self._instantiator = Instantiator()
        self.premises = Premises(system, lambda unknown: discover and not keep(unknown))
        self.smt = Smt(system.variables)
        self.fixpoint = self._start(thorough=False)

    def prove(self) -> list[Failure]:
        """The goals that the solution does not imply."""
        failures = self._attempt(self._system.goals)
        if failures and self.fixpoint.solution:
            first, failed = self.fixpoint, len(failures)
            first.prover.unwind()
            self.fixpoint = self._start(thorough=True)
            failures = self._attempt([failure.goal for failure in failures])
            if len(failures) == failed:  # the simpler solution explains as much
                self.fixpoint.prover.unwind()
                self.fixpoint = first
        return failures

    def candidates(self, unknown: Unknown, thorough: bool) -> Candidates:
        general = list(self._defaults)
        if self._miner:
            general += self._miner.formulas(unknown.region)
            general += self._miner.constants(unknown.region) if thorough else []
        if not thorough:
            general = [qualifier for qualifier in general if len(qualifier.holes) <= 2]
        values, others = unknown.values, [*unknown.others, *unknown.ambient()]
        if thorough and not values:  # a unit result can still tell what its arguments were
            values, others = unknown.others, list(unknown.ambient())
        return Candidates(self._instantiator.families([*self._supplied, *general], values, others))

    def fits(self, qualifiers: Sequence[Qualifier]) -> bool:
        """Whether any unknown has an instance of one of them."""
        return any(
            self._instantiator.families(qualifiers, each.values, [*each.others, *each.ambient()])
            for each in self._system.unknowns
        )

    def solution(self, unknown: Unknown) -> list[Term]:
        """The strongest conjunction of candidates, for an eliminated unknown too."""
        self.fixpoint.settle([unknown])
        return self.fixpoint.solution[unknown].strongest()

    def reachable(self, contexts: Sequence[Context]) -> set[Context]:
        """Those whose facts may be consistent. Going backwards, one query answers for a path."""
        self.fixpoint.settle(contexts)
        alive: set[Context] = set()
        for context in reversed(contexts):
            if context not in alive and not self.fixpoint.prover.implies(context, FALSE):
                for step in context.ancestry():
                    if step in alive:
                        break
                    alive.add(step)
        return alive

    def implied(
        self,
        context: Context,
        qualifiers: Iterable[Qualifier],
        values: Sequence[Subject],
        others: Sequence[Subject],
    ) -> list[Term]:
        """The strongest instances of the qualifiers that hold in a context."""
        self.fixpoint.settle([context])
        candidates = Candidates(self._instantiator.families(qualifiers, values, others))
        weaken(self.fixpoint.prover, context, candidates, {})
        return candidates.strongest()

    def irredundant(self, facts: Sequence[Term], context: Context) -> list[Term]:
        """Without those that follow from the context and the rest; later ones are dropped first."""
        self.fixpoint.settle([context])
        kept = list(facts)
        for fact in reversed(facts):
            rest = [each for each in kept if each is not fact]
            if self.fixpoint.prover.implies(context.assume(conjoin(rest)), fact):
                kept = rest
        return kept

    def _start(self, thorough: bool) -> Fixpoint:
        return Fixpoint(self.smt, self.premises, lambda each: self.candidates(each, thorough))

    def _attempt(self, goals: Sequence[Goal]) -> list[Failure]:
        goals = [goal for goal in goals if goal.claim is not TRUE]
        self.fixpoint.settle([goal.context for goal in goals])
        answers = [(goal, self.fixpoint.prover.implies(goal.context, goal.claim)) for goal in goals]
        return [Failure(goal, holds is None) for goal, holds in answers if not holds]
