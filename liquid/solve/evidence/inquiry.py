"""Questions about a solved system, for those who want to know why."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from liquid.logic.horn import Clause, Context, KApp, KVar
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
        with self._solved_for(context):
            return bool(self.fixpoint.prover.implies(context, claim, limits=True))

    def follows(self, facts: Sequence[Term], claim: Term) -> bool:
        return self.holds(self.assuming(facts), claim)

    def is_possible(self, context: Context) -> bool:
        """False also if Z3 gives up."""
        with self.model(context) as found:
            return found

    def assuming(self, facts: Sequence[Term]) -> Context:
        kvar = [each for each in facts if isinstance(each, KApp)]
        plain = conjoin([each for each in facts if not isinstance(each, KApp)])
        return self.solver.root.assume_all([*kvar, plain])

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
        with self._solved_for(context):
            self.fixpoint.prover.focus(context)
            yield context.fact is not FALSE and bool(self.solver.smt.satisfiable())

    def value(self, term: Term) -> int:
        """A formula counts as 0 if it holds."""
        return self.solver.smt.values([term.text])[0]

    def conjuncts(self, use: KApp) -> list[Term]:
        """What the candidates can say of an unknown, even if it was eliminated."""
        with self._solved_for(use.kvar):
            formals = self.premises.formals(use.kvar)
            actuals = dict(zip(formals, use.args, strict=False))
            solution = self.fixpoint.solution[use.kvar]
            return [substitute(each, actuals) for each in solution.conjuncts()]

    def resolved(self, step: Context) -> Term:
        """Its fact, with each unknown's solution in its place."""

        def resolve(term: Term) -> Term:
            if isinstance(term, KApp):
                return conjoin(self.conjuncts(term))
            nested = term.op in ("and", "or")
            return term.with_args([resolve(each) for each in term.args]) if nested else term

        return resolve(self.premises.of(step).formula)

    def is_eliminated(self, kvar: KVar) -> bool:
        use = kvar.scope.assume(KApp(kvar, kvar.params))
        formula = self.premises.of(use).formula
        return not (isinstance(formula, KApp) and formula.kvar is kvar)

    def clauses(self, kvar: KVar) -> list[Clause]:
        return self.premises.clauses[kvar]

    @contextmanager
    def _solved_for(self, needed: Context | KVar) -> Iterator[None]:
        """The solutions share one Z3, whose stack is the first rung's in between."""
        if self.fixpoint is not self.solver.fixpoint:
            self.solver.fixpoint.prover.unwind()
        self.fixpoint.solve([needed])
        yield
        if self.fixpoint is not self.solver.fixpoint:
            self.fixpoint.prover.unwind()


def at_head(fact: Term, head: KApp) -> Term:
    """A fact about an unknown's parameters, said of the arguments."""
    return substitute(fact, dict(zip(head.kvar.params, head.args, strict=True)))
