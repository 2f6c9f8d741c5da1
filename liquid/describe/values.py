"""The inferred types of a program's module-level values."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from liquid.describe.preconditions import Uses, assumed_within
from liquid.describe.signatures import Signatures, Use
from liquid.describe.vocabulary import Vocabulary
from liquid.driver.program import Problem
from liquid.logic.horn import Context, KVar, Subject
from liquid.logic.qualifiers import Qualifier
from liquid.logic.terms import FALSE, Term, Var, conjoin, constant_value, equal
from liquid.refine.generate import Inferred
from liquid.refine.types import Data, Refined, Scalar, Tuple, Value, exactly, subjects
from liquid.solve.evidence.minimize import minimize
from liquid.solve.solver import Solver, Strategy
from liquid.typed.tree import Binder
from liquid.typed.types import EXN, TypeVar

MAX_NEIGHBOURS = 24


class ValueTypes:
    """Solves the constraints again, with each function's type limited to what will be printed.

    So a printed result follows from the printed precondition, and not from what the callers in the
    file happen to pass besides. What lies within data is mostly accident, so such an *extra* is
    printed only if it is the order of a result's nodes, or if that or a check rests on it.
    """

    def __init__(
        self,
        problem: Problem,
        compared: Collection[TypeVar],
        files: Sequence[Sequence[Binder]],
        strategies: Collection[Strategy],
    ) -> None:
        self._constraints = constraints = problem.constraints
        self._vocabulary = Vocabulary(constraints, compared)
        self._qualifiers = [each for each in problem.defaults if len(each.holes) <= 2]
        self._uses = Uses(constraints.system)
        kept = self._limit_to_the_sayable(files)
        self._solve(problem.solver(kept.__contains__), strategies)
        self._needed = self._needed_extras(files)
        if self._uses.give_up_extras(self._conjuncts, self._needed):
            self._solve(problem.solver(kept.__contains__), strategies)

    def show(self, binders: Sequence[Binder]) -> list[str]:
        """A type may mention the values before it, so they come in order of definition."""
        signatures = Signatures(self._vocabulary, self._printed, self._solver.irredundant)
        earlier: list[Subject] = []
        shown = []
        for binder, inferred, names in self._in_scope(binders):
            general = self._generalise(inferred, earlier[: -MAX_NEIGHBOURS - 1 : -1])
            shown.append(signatures.show(general, binder.type, inferred.context, names))
            earlier += [s for s in subjects(inferred.value, binder.name) if not _is_constant(s)]
        return shown

    def falls_short(self, binder: Binder) -> bool:
        """Whether its `val` says more than the types that are printed can prove."""
        goals = [goal for goal in self._solver.system.goals if goal.check.span is binder.span]
        proved = {goal for proof in self._solver.proofs for goal in proof.goals}
        return bool(self._solver.first_strategy([goal for goal in goals if goal not in proved]))

    def _solve(self, solver: Solver, strategies: Collection[Strategy]) -> None:
        self._solver = solver
        self._discovered = solve_for_types(solver, strategies)

    def _conjuncts(self, kvar: KVar) -> list[Term]:
        return [*self._solver.solution(kvar), *self._discovered.get(kvar, ())]

    def _printed(self, use: Use) -> list[Term]:
        kvar = use.fact.kvar
        if use.given:
            return self._conjuncts(kvar)
        needed = [each for each in self._needed.get(kvar, ()) if each is not FALSE]
        return [each for each in self._conjuncts(kvar) if use.is_usual(each) or each in needed]

    def _in_scope(
        self, binders: Sequence[Binder]
    ) -> Iterator[tuple[Binder, Inferred, dict[Var, str]]]:
        names: dict[Var, str] = {}
        for binder in binders:
            inferred = self._constraints.values[binder]
            yield binder, inferred, names
            names = dict(self._vocabulary.nameable(inferred.value, binder.name)) | names

    def _rehearse(self, signatures: Signatures, files: Sequence[Sequence[Binder]]) -> None:
        for binders in files:
            for binder, inferred, names in self._in_scope(binders):
                signatures.show(exactly(inferred.value), binder.type, inferred.context, names)

    def _limit_to_the_sayable(self, files: Sequence[Sequence[Binder]]) -> set[KVar]:
        """Limits each precondition to what a `val` can say, and returns the functions' κs."""
        self._rehearse(Signatures(self._vocabulary, self._uses.note, lambda facts, _: facts), files)
        values = [self._constraints.values[each].value for binders in files for each in binders]
        facts = [each for value in values for each in assumed_within(value)]
        self._uses.limit([fact for fact, assumed in facts if assumed])
        return {fact.kvar for fact, _ in facts}

    def _needed_extras(self, files: Sequence[Sequence[Binder]]) -> dict[KVar, list[Term]]:
        solver = self._solver
        if not self._uses.have_extras(self._conjuncts):
            return {}
        signatures = Signatures(
            self._vocabulary, lambda use: self._conjuncts(use.fact.kvar), solver.irredundant
        )
        self._rehearse(signatures, files)
        orders = [(k, fact) for k, fact in signatures.orders if fact in solver.solution(k)]
        if not solver.proofs:
            solver.first_strategy(solver.system.goals)
        needed = minimize(solver, solver.proofs, orders, self._uses.ranked)
        for kvar, facts in needed.items():  # that callers pass only small trees is an accident
            if FALSE in facts and (promised := self._uses.as_promised(kvar, orders)):
                needed[kvar] = promised
        return needed

    def _generalise(self, inferred: Inferred, neighbours: Sequence[Subject]) -> Refined:
        """A value's type: its terms become binders, of which the qualifiers say what they can."""
        variables = self._constraints.system.variables
        terms: dict[Var, Term] = {}

        def binder(term: Term, low: int | None = None) -> Var:
            if isinstance(term, Var):
                variable = variables.like(term)
            else:
                variable = variables.for_term(term)
                variable.low = low
            terms[variable] = term
            return variable

        def shape(value: Value) -> Value:
            match value:
                case Scalar(term, generic):
                    return Scalar(binder(term), generic)
                case Tuple(items, fields):
                    return Tuple(tuple([shape(item) for item in items]), fields)
                case Data(decl, measures) if decl is not EXN:
                    own = self._constraints.measures.of.get(decl, {})
                    general = {k: binder(t, None if k in own else 0) for k, t in measures.items()}
                    if "tag" in general:
                        cases = tuple([each.name for each in decl.constructors or ()])
                        general["tag"].cases, general["tag"].high = cases, len(cases) - 1
                    return value.but(dict(general))
            return value

        general = shape(inferred.value)
        if not terms:
            return Refined((), (), general)
        context = defining(inferred.context, terms)
        qualifiers = [*[Qualifier(equal(*each), ()) for each in terms.items()], *self._qualifiers]
        facts = self._solver.implied(context, qualifiers, subjects(general, "v"), neighbours)
        return Refined(tuple(terms), tuple(facts), general)


def solve_for_types(solver: Solver, strategies: Collection[Strategy]) -> dict[KVar, list[Term]]:
    """Solves with constants as candidates too. Returns what the later strategies' proofs need."""
    solver.use_constants()
    if not {Strategy.QUALIFIERS}.issuperset(strategies):
        solver.escalate(solver.first_strategy(solver.system.goals), strategies)
    return minimize(solver, [p for p in solver.proofs if p.strategy is not Strategy.QUALIFIERS])


def defining(context: Context, terms: dict[Var, Term]) -> Context:
    return context.bind(list(terms)).assume(conjoin([equal(*each) for each in terms.items()]))


def _is_constant(subject: Subject) -> bool:
    return all(constant_value(term) is not None for term in subject.measures.values())
