"""Questions about a solved system, for those who want to know why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from liquid.logic.horn import Application, Clause, Context, Unknown
from liquid.logic.terms import FALSE, Term, conjoin, substitute
from liquid.solve.fixpoint import Fixpoint
from liquid.solve.solver import Solver


class Inquiry:
    """Asks under one of the solver's solutions."""

    def __init__(self, solver: Solver, fixpoint: Fixpoint | None = None) -> None:
        self.solver = solver
        self.premises = solver.premises
        self.fixpoint = fixpoint or solver.fixpoint

    def holds(self, context: Context, claim: Term) -> bool:
        with self._turn(context):
            return bool(self.fixpoint.prover.implies(context, claim, limits=True))

    def follows(self, facts: Sequence[Term], claim: Term) -> bool:
        return self.holds(self.assuming(facts), claim)

    def is_possible(self, context: Context) -> bool:
        """False also if Z3 gives up."""
        with self.model(context) as found:
            return found

    def assuming(self, facts: Sequence[Term]) -> Context:
        unknown = [each for each in facts if isinstance(each, Application)]
        plain = conjoin([each for each in facts if not isinstance(each, Application)])
        return self.solver.root.assume_all([*unknown, plain])

    def irredundant(self, facts: Sequence[Term], given: Sequence[Term] = ()) -> list[Term]:
        """Later ones are dropped first."""
        kept = list(dict.fromkeys(facts))
        for fact in kept[::-1]:
            rest = [each for each in kept if each is not fact]
            kept = rest if self.follows([*given, *rest], fact) else kept
        return kept

    @contextmanager
    def model(self, context: Context) -> Iterator[bool]:
        """Whether the context has one. While this lasts, `value` reads it."""
        with self._turn(context):
            self.fixpoint.prover.focus(context)
            yield context.fact is not FALSE and bool(self.solver.smt.satisfiable())

    def value(self, term: Term) -> int:
        """A formula counts as 0 if it holds."""
        return self.solver.smt.values([term.text])[0]

    def conjuncts(self, use: Application) -> list[Term]:
        """What the candidates can say of an unknown, even if it was eliminated."""
        with self._turn(use.unknown):
            formals = self.premises.formals(use.unknown)
            actuals = dict(zip(formals, use.args, strict=False))
            solution = self.fixpoint.solution[use.unknown]
            return [substitute(each, actuals) for each in solution.conjuncts()]

    def resolved(self, step: Context) -> Term:
        """Its fact, with each unknown's solution in its place."""

        def resolve(term: Term) -> Term:
            if isinstance(term, Application):
                return conjoin(self.conjuncts(term))
            nested = term.op in ("and", "or")
            return term.with_args([resolve(each) for each in term.args]) if nested else term

        return resolve(self.premises.of(step).formula)

    def is_eliminated(self, unknown: Unknown) -> bool:
        use = unknown.scope.assume(Application(unknown, unknown.params))
        formula = self.premises.of(use).formula
        return not (isinstance(formula, Application) and formula.unknown is unknown)

    def clauses(self, unknown: Unknown) -> list[Clause]:
        return self.premises.clauses[unknown]

    @contextmanager
    def _turn(self, needed: Context | Unknown) -> Iterator[None]:
        """The solutions share one Z3, whose stack is the first rung's in between."""
        if self.fixpoint is not self.solver.fixpoint:
            self.solver.fixpoint.prover.unwind()
        self.fixpoint.settle([needed])
        yield
        if self.fixpoint is not self.solver.fixpoint:
            self.fixpoint.prover.unwind()


def at_head(fact: Term, head: Application) -> Term:
    """A fact about an unknown's parameters, said of the arguments."""
    return substitute(fact, dict(zip(head.unknown.params, head.args, strict=True)))
