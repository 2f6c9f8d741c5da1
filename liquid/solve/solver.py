"""Proves a system's goals, escalating through strategies with ever richer candidates.

The first strategy is the paper's algorithm. Each later one works only on the κs of the goals that
still fail, and whatever it proposes goes through the same fixpoint.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from functools import cache, partial
from itertools import groupby, takewhile
from operator import itemgetter

from liquid.base.graphs import components
from liquid.base.record import Record, Tag
from liquid.logic.horn import Check, Context, Goal, KVar, Role, Subject, System
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import FALSE, TRUE, Term, conjoin
from liquid.solve.assignment import Assignment
from liquid.solve.discovery.flows import Flows
from liquid.solve.discovery.strategies import Strategies, assignment_of
from liquid.solve.elimination import Premises
from liquid.solve.fixpoint import Fixpoint, weaken
from liquid.solve.smt import OutOfBudget, Smt
from liquid.solve.windows import SHORTEST, Windows

# In Z3's units of work, a few million to a second. The budget grows with the first strategy's work.
STRATEGY_BUDGET, MAX_STRATEGY_BUDGET = 6_000_000, 24_000_000
SPACER_BUDGET = 3_000_000
MAX_SPACER_RUNS = 3
# The cost of work that Z3 does not count, in its units
VARIABLE_WORK, CANDIDATE_WORK, QUERY_WORK, SPACER_WORK = 150, 150, 2_000, 1_500_000
CLAUSE_WORK = 20_000  # the least that a strategy costs for each clause


class Strategy(Tag):
    """A source of candidates. They are tried in this order."""

    QUALIFIERS = "qualifiers"
    AFFINE = "affine relations"
    SPACER = "Spacer's lemmas"
    SUMS = "sums of three"
    SPLITS = "case splits"
    PRODUCTS = "products"


STRATEGIES = tuple(Strategy)
CHEAP_STRATEGIES = STRATEGIES[:2]


class Failure(Record):
    goal: Goal
    gave_up: bool  # Z3 ran out of budget, rather than finding the claim not implied


class Proof(Record):
    """A solution, and the goals that it was the first to prove."""

    strategy: Strategy
    fixpoint: Fixpoint
    goals: list[Goal]


class Solver:
    """`discover` turns on all that goes beyond the paper. `keep` says what not to eliminate.

    Arithmetic that the system leaves open is taken to be `exact`, or else may overflow.
    """

    def __init__(
        self,
        system: System,
        defaults: Sequence[Qualifier],
        supplied: Sequence[Qualifier],
        discover: bool = True,
        keep: Callable[[KVar], bool] = lambda _: False,
        last_resort: float = math.inf,
        exact: bool = False,
    ) -> None:
        self.system = system
        self.root = system.root
        self._discover = discover
        self.premises = Premises(system, lambda kvar: discover and not keep(kvar))
        self._exact = exact
        flows = Flows(system) if discover and system.is_large else None
        self.strategies = Strategies(
            self.premises, system.variables, defaults, supplied, discover, flows
        )
        self.smt = Smt(system.variables, last_resort, system.is_large)
        self.fixpoint = Fixpoint(self.smt, self.premises, self.strategies.simple, exact)
        self.proofs: list[Proof] = []
        self.tried: dict[Tag, bool] = {}  # whether each strategy finished within its budget
        self._first_work = 0
        self._tried_on: set[tuple[str, Goal]] = set()
        self._unmetered = VARIABLE_WORK * len(system.variables.all)
        self._false: set[Check] = set()  # no solution of the system can prove these
        self._affine: dict[KVar, list[Term]] = {}

    @property
    def effort(self) -> int:
        """All the work so far, Python's too, in Z3's units."""
        counted = CANDIDATE_WORK * self.strategies.candidates + QUERY_WORK * self.smt.queries
        return self.smt.work() + self._unmetered + counted

    def use_constants(self) -> None:
        """Give the first strategy the program's constants and machine limits, for fuller types."""
        initial = self.strategies.with_constants()
        self.fixpoint = Fixpoint(self.smt, self.premises, initial, self._exact, limits=True)

    def use_no_candidates(self) -> None:
        """Solve each κ that is not eliminated only to `false` or `true`: is it ever reached?"""
        self.fixpoint = Fixpoint(self.smt, self.premises, lambda _: Assignment.of({}), True)

    def prove(self) -> list[Failure]:
        """Tries every strategy, and returns the goals that none proves."""
        return self.escalate(self.first_strategy(self.system.goals))

    def first_strategy(self, goals: Sequence[Goal]) -> list[Failure]:
        goals = [goal for goal in goals if goal.claim is not TRUE]
        failures = self._attempt(Strategy.QUALIFIERS, self.fixpoint, goals)
        if failures and not self._first_work:
            self._first_work = self.smt.work()
        return failures

    def with_overflow(self, wanted: Callable[[Goal], bool]) -> tuple[Solver, list[Failure]]:
        """A solver for which operations may wrap, and the wanted proofs that this spoils. It goes
        on from the solutions so far."""
        real = copy(self)
        real._exact, real.proofs, real._tried_on, real._affine = False, [], set(), {}
        real._false = set(self._false)
        weakened = cache(Fixpoint.with_overflow)
        real.fixpoint = weakened(self.fixpoint)
        failures = []
        for proof in self.proofs:
            goals = list(filter(wanted, proof.goals))
            failures += real._guarded(proof.strategy, weakened(proof.fixpoint), goals)
        return real, failures

    def follows(self, goals: Sequence[Goal]) -> set[Goal]:
        """The goals that the first strategy proves, or that a later one's solution already does."""
        rest = [failure.goal for failure in self.first_strategy(goals)]
        for proof in [each for each in self.proofs if each.fixpoint is not self.fixpoint]:
            solved = proof.fixpoint.solution.keys()
            near = [g for g in rest if not solved.isdisjoint(self.premises.reads(g.context))]
            failed = [each.goal for each in self._guarded(proof.strategy, proof.fixpoint, near)]
            proved = set(near).difference(failed)
            rest = [goal for goal in rest if goal not in proved]
        return set(goals).difference(rest)

    def escalate(
        self,
        failures: list[Failure],
        strategies: Collection[Strategy] = STRATEGIES,
        budget: float = math.inf,
    ) -> list[Failure]:
        """Tries later strategies, on the smallest groups of goals first, until it has spent the
        `budget`. Returns the given failures that none of them proves."""
        higher = [strategy for strategy in STRATEGIES[1:] if strategy in strategies]
        open = [each.goal for each in failures if each.goal.check not in self._false]
        groups = self._groups(open) if higher else []
        end = budget + self.effort if groups else 0
        for clauses, goals in sorted(groups, key=itemgetter(0)):
            for strategy in higher:
                untried = {(strategy, goal) for goal in goals} - self._tried_on
                least = SPACER_WORK if strategy is Strategy.SPACER else CLAUSE_WORK * clauses
                if untried and (left := end - self.effort) < least:
                    self.tried.setdefault(strategy, False)
                    continue
                if untried and (initial := self._initial(strategy, goals, left)):
                    fixpoint = Fixpoint(self.smt, self.premises, initial, self._exact)
                    goals = [
                        each.goal for each in self._guarded(strategy, fixpoint, goals, left / 2)
                    ]
                self._tried_on |= untried
        proved = {goal for proof in self.proofs for goal in proof.goals}
        return [failure for failure in failures if failure.goal not in proved]

    def fits(self, qualifiers: Sequence[Qualifier]) -> bool:
        """Whether any κ has an instance of one of them."""
        return any(self.strategies.fits(qualifiers, kvar) for kvar in self.system.kvars)

    def solution(self, kvar: KVar) -> list[Term]:
        """The first strategy's solution of a κ, even of one that is eliminated."""
        self.fixpoint.solve([kvar])
        return self.fixpoint.solution[kvar].strongest()

    def reachable(self, contexts: Sequence[Context]) -> set[Context]:
        """The contexts that may be consistent. Later ones go first, and answer for ancestors."""
        self.fixpoint.solve(contexts)
        alive: set[Context] = set()
        for context in reversed(contexts):
            if context not in alive and not self.fixpoint.prover.implies(context, FALSE):
                alive.update(takewhile(lambda step: step not in alive, context.ancestry()))
        return alive

    def implied(
        self,
        context: Context,
        qualifiers: Iterable[Qualifier],
        values: Sequence[Subject],
        others: Sequence[Subject],
    ) -> list[Term]:
        """The strongest instances of the qualifiers that hold in a context."""
        self.fixpoint.solve([context])
        assignment = self.strategies.assignment(qualifiers, values, others)
        weaken(self.fixpoint.prover, context, assignment, {})
        return assignment.strongest()

    def irredundant(self, facts: Sequence[Term], context: Context) -> list[Term]:
        """Drops the facts that follow from the context and the rest, later ones first."""
        self.fixpoint.solve([context])
        kept = list(facts)
        for fact in reversed(facts):
            rest = [each for each in kept if each is not fact]
            if self.fixpoint.prover.implies(context.assume(conjoin(rest)), fact):
                kept = rest
        return kept

    def _initial(
        self, strategy: Strategy, goals: list[Goal], budget: float
    ) -> Callable[[KVar], Assignment] | None:
        if strategy is Strategy.SUMS:
            return self.strategies.exhaustive
        if not self._discover:
            return None
        if strategy is not Strategy.SPACER:
            return {
                Strategy.AFFINE: self.strategies.affine,
                Strategy.SPLITS: self.strategies.split,
                Strategy.PRODUCTS: self.strategies.products,
            }[strategy]
        self.tried.setdefault(strategy, True)
        lemmas = self._lemmas(goals, budget / 2)
        return (lambda k: assignment_of(k, self._known(k) + lemmas[k])) if lemmas else None

    def _guarded(
        self, strategy: Strategy, fixpoint: Fixpoint, goals: list[Goal], left: float = math.inf
    ) -> list[Failure]:
        """Attempts the goals within a strategy's budget, and then empties Z3's stack."""
        if fixpoint is self.fixpoint or not goals:
            return self._attempt(strategy, fixpoint, goals)
        try:
            with self.smt.budget(
                int(min(STRATEGY_BUDGET + 2 * self._first_work, MAX_STRATEGY_BUDGET, left))
            ):
                return self._attempt(strategy, fixpoint, goals)
        except OutOfBudget:
            self.tried[strategy] = False
            return [Failure(goal, True) for goal in goals]
        finally:
            fixpoint.prover.unwind()

    def _lemmas(self, goals: Sequence[Goal], budget: float) -> dict[KVar, list[Term]]:
        """Asks Spacer about all the goals, then check by check, since one false goal fails all."""
        from liquid.solve.discovery.spacer import Spacer

        spacer = Spacer(self.premises, self._known, self.system.variables)
        by_check: dict[Check, list[Goal]] = defaultdict(list)
        for goal in goals:
            by_check[goal.check].append(goal)
        batches = [list(goals)] * (len(by_check) > 1) + list(by_check.values())
        found: dict[KVar, list[Term]] = defaultdict(list)
        for batch in batches[:MAX_SPACER_RUNS]:
            lemmas = spacer.lemmas(batch, SPACER_BUDGET)
            for kvar, facts in (lemmas or {}).items():
                found[kvar] += facts
            if (lemmas and len(batch) == len(goals)) or spacer.work > budget:
                break
        self._unmetered += spacer.work
        self._false.update(spacer.false)
        return found

    def _known(self, kvar: KVar) -> list[Term]:
        """A κ's solution by the affine strategy, or else the first, even if it proved no goal."""
        return self._affine.get(kvar) or self.fixpoint.solved(kvar)

    def _groups(self, goals: Sequence[Goal]) -> list[tuple[int, list[Goal]]]:
        """Groups the goals that depend on a common κ. Each group gets its own budget, so that one
        function cannot spoil the proof of another. Goals that depend on no κ are left out."""
        links: dict[Goal | KVar, list[Goal | KVar]] = defaultdict(list)
        nodes: list[Goal | KVar] = list(goals)
        for node in nodes:
            sources = [node] if isinstance(node, Goal) else self.premises.clauses[node]
            reads = [read for each in sources for read in self.premises.reads(each.context)]
            for read in dict.fromkeys([each for each in reads if each.role is not Role.OVERFLOW]):
                nodes += [] if read in links else [read]
                links[node].append(read)
                links[read].append(node)
        groups = map(set, components([node for node in nodes if node in links], links.__getitem__))
        clauses = self.premises.clauses
        return [
            (
                sum([len(clauses[k]) for k in own if isinstance(k, KVar)]),
                [g for g in goals if g in own],
            )
            for own in groups
        ]

    def _attempt(
        self, strategy: Strategy, fixpoint: Fixpoint, goals: Sequence[Goal]
    ) -> list[Failure]:
        self.tried.setdefault(strategy, True)
        fixpoint.solve([goal.context for goal in goals])
        if strategy is Strategy.AFFINE:
            self._affine.update({each: fixpoint.solved(each) for each in fixpoint.solution})
        far = [goal for goal in goals if goal.context.depth >= SHORTEST]
        answers = _answers(fixpoint, far, Windows().of)
        answers |= _answers(fixpoint, [g for g in goals if not answers.get(g)], lambda each: each)
        if proved := [goal for goal in goals if answers[goal]]:
            self.proofs.append(Proof(strategy, fixpoint, proved))
        return [Failure(goal, answers[goal] is None) for goal in goals if not answers[goal]]


def _answers(
    fixpoint: Fixpoint, goals: Sequence[Goal], premises: Callable[[Context], Context]
) -> dict[Goal, bool | None]:
    """Whether each goal follows, or None if Z3 gave up. One query may prove several goals."""
    answers: dict[Goal, bool | None] = {}
    for context, alike in groupby(goals, lambda goal: goal.context):
        implies = partial(fixpoint.prover.implies, premises(context), limits=True)
        together = list(alike)
        sure = len(together) > 2 and implies(conjoin([goal.claim for goal in together]))
        answers.update({goal: sure or implies(goal.claim) for goal in together})
    return answers
