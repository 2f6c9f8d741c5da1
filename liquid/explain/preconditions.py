"""Searching for a weak precondition under which an entry's checks hold.

This only proposes. What is shown to the user is checked as text, in `fixes`.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import combinations, permutations

from liquid.base.record import replaced
from liquid.driver.program import Problem
from liquid.logic import terms
from liquid.logic.horn import Check, Clause, Goal, KApp, KVar
from liquid.logic.origins import Rule
from liquid.logic.qualifiers import Generaliser, loosened
from liquid.logic.terms import FALSE, ZERO, Linear, Term, Var, at_most, conjoin, less, subterms
from liquid.solve.evidence.abduction import abduce
from liquid.solve.evidence.inquiry import Inquiry, at_head
from liquid.solve.solver import Solver, Strategy

MAX_ROUNDS = 4
MAX_PLAIN_BOUND = 9
MAX_TRIALS = 80
MAX_EFFORT = 40_000_000  # in Z3's units
MAX_CASES = 3  # of a disjunction, beyond which one of them alone reads better


class Search:
    """Searches for a solution of the κ of one entry's arguments, over its `sayable` parameters."""

    def __init__(self, problem: Problem, domain: KVar, sayable: Sequence[Var]) -> None:
        self._problem = problem
        self._system = problem.constraints.system
        self._domain = domain
        self._sayable = sayable
        self._generaliser = Generaliser(self._system.variables)
        self._bounds = [each.bounds for each in sayable]
        self._trials = self._effort = 0
        self.inquiry = Inquiry(problem.solver())

    def preconditions(self, checks: Collection[Check]) -> list[list[Term]]:
        """Disjunctions under which the checks hold, and can still be reached. They come twice: as
        weak as they can be, and with no negative integer, since `n - 1` wraps at `min_int`."""
        self._trials = self._effort = 0
        goals = [g for g in self._system.goals if g.check in checks and self._use(g)]
        found = self._derived(goals) or self._guessed(goals) if goals else None
        if not found or not (weakest := self._tidy(found, goals)):
            return []
        mentioned = terms.in_order(conjoin(weakest).variables)
        natural = [at_most(ZERO, v) for v in mentioned if v.is_integer and v.low is None]
        cautious = self._ordered([*natural, *weakest])
        self._trials = self._effort = 0
        return [weakest, cautious if self._works(cautious, goals) else weakest]

    def _use(self, goal: Goal) -> KApp | None:
        facts = [step.fact for step in goal.context.ancestry()]
        uses = [f for f in facts if isinstance(f, KApp) and f.kvar is self._domain]
        return uses[-1] if uses else None

    def _solver(self, facts: Sequence[Term]) -> Solver:
        """A solver that assumes the facts of every call from outside."""
        system, clauses = self._system, self._system.clauses
        said = [q for fact in facts for q in self._generaliser.qualifiers(fact)]
        said += self._problem.structural
        system.clauses = [self._restricted(clause, facts) for clause in clauses]
        try:
            return replaced(self._problem, structural=said).solver()
        finally:
            system.clauses = clauses

    def _restricted(self, clause: Clause, facts: Sequence[Term]) -> Clause:
        outside = clause.origin and clause.origin.rule in (Rule.ENTRY, Rule.VAL)
        if clause.head.kvar is not self._domain or not outside:
            return clause
        return Clause(clause.context.assume(at_head(conjoin(facts), clause.head)), clause.head)

    def _try(self, facts: Sequence[Term], goals: Sequence[Goal]) -> tuple[Inquiry, list[Goal]]:
        solver = self._solver(facts)
        failures = solver.escalate(solver.first_strategy(goals), [Strategy.AFFINE])
        self._trials, self._effort = self._trials + 1, self._effort + solver.effort
        return Inquiry(solver), [each.goal for each in failures]

    def _works(self, facts: Sequence[Term], goals: Sequence[Goal]) -> bool:
        if self._trials > MAX_TRIALS or self._effort > MAX_EFFORT:
            return False
        inquiry, failed = self._try(facts, goals)
        return not failed and self._is_useful(facts, goals, inquiry)

    def _is_useful(self, facts: Sequence[Term], goals: Sequence[Goal], inquiry: Inquiry) -> bool:
        """Some arguments meet it, and it makes no check hold by keeping every run from it."""
        wanted = {goal.check for goal in goals if goal.claim is not FALSE}
        reached = {g.check for g in goals if g.check in wanted and inquiry.is_possible(g.context)}
        return reached == wanted and inquiry.is_possible(inquiry.assuming([*self._bounds, *facts]))

    def _derived(self, goals: Sequence[Goal]) -> list[Term] | None:
        """Rules out each way to fail, until there is none."""
        facts: list[Term] = []
        for _ in range(MAX_ROUNDS):
            inquiry, failed = self._try(facts, goals)
            if not failed:
                return facts if self._is_useful(facts, goals, inquiry) else None
            before = len(facts)
            for goal in failed:
                facts += self._ruling_out(goal, facts, inquiry)
            if len(facts) == before:
                break
        return None

    def _ruling_out(self, goal: Goal, facts: Sequence[Term], inquiry: Inquiry) -> list[Term]:
        use = self._use(goal)
        assert use
        pairs = zip(self._domain.params, use.args, strict=True)
        formals = {a: p for p, a in pairs if isinstance(a, Var) and p in self._sayable}
        given = [at_head(each, use) for each in facts]
        found = abduce(inquiry, goal.context.assume_all(given), goal.claim, formals.keys(), given)
        return [self._plainest(terms.substitute(each, formals), inquiry) for each in found or ()]

    def _plainest(self, fact: Term, inquiry: Inquiry) -> Term:
        """`len a / 2 < len a` is `0 < len a`."""
        if len(fact.variables) != 1 or not any(each.op == "quot" for each in subterms(fact)):
            return fact
        (variable,), context = fact.variables, inquiry.assuming(self._bounds)
        bounds = [at_most(terms.number(least), variable) for least in range(MAX_PLAIN_BOUND)]
        return next((b for b in bounds if inquiry.holds(context, terms.equal(b, fact))), fact)

    def _guessed(self, goals: Sequence[Goal]) -> list[Term] | None:
        """For recursion and products, where the ways to fail do not end: the usual bounds."""
        numbers = [each for each in self._sayable if each.is_integer and each.low is None]
        sizes = [each for each in self._sayable if each.low is not None and each.high is None]
        natural = [at_most(ZERO, each) for each in numbers]
        within = [at_most(each, size) for each in numbers for size in sizes]
        products = [terms.multiply(*two) for two in combinations(numbers, 2)]
        areas = [at_most(each, size) for each in products for size in sizes]
        strict = [less(each, size) for each in (ZERO, *numbers) for size in sizes]
        strict += [less(ZERO, each) for each in numbers]
        alike = [at_most(*two) for two in permutations(sizes, 2)]
        ordered = [at_most(*two) for two in combinations(numbers, 2)]
        usual = [*natural, *within, *alike]
        guesses = usual, [*natural, *areas], [*usual, *strict], [*usual, *strict, *areas, *ordered]
        return next((each for each in guesses if each and self._works(each, goals)), None)

    def _tidy(self, facts: list[Term], goals: Sequence[Goal]) -> list[Term]:
        """Without what is not needed, and with each bound as loose as it can be."""
        for fact in sorted(facts, key=lambda each: (-len(each.variables), _slack(each))):
            rest = [each for each in facts if each is not fact]
            for other in rest, *[[*rest, each] for each in loosened(fact, 1)]:
                if self._works(other, goals):
                    facts = other
                    break
        for fact in [each for each in facts if each.op == "or" and len(each.args) > MAX_CASES]:
            literals = sorted(fact.args, key=lambda each: -len(each.variables))
            others = [[one if each is fact else each for each in facts] for one in literals]
            facts = next((each for each in others if self._works(each, goals)), facts)
        return self._ordered(facts)

    def _ordered(self, facts: Sequence[Term]) -> list[Term]:
        """The simplest first, and none that the others imply."""
        facts = sorted(facts, key=lambda each: (len(subterms(each)), _newest(each), _slack(each)))
        return self.inquiry.irredundant([self._shortest(f, facts) for f in facts], self._bounds)

    def _shortest(self, fact: Term, facts: Sequence[Term]) -> Term:
        """Without the alternatives that the simple facts rule out or that the others cover."""
        given = [*self._bounds, *[each for each in facts if each.op != "or"]]
        for literal in fact.args if fact.op == "or" else ():
            rest = terms.disjoin([each for each in fact.args if each != literal])
            if fact.op == "or" and self.inquiry.follows([*given, fact], rest):
                fact = rest
        return fact


def _slack(fact: Term) -> int:
    return fact.constant if isinstance(fact, Linear) else 0


def _newest(fact: Term) -> int:
    return max([each.number for each in fact.variables], default=0)
