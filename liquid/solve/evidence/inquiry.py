"""Queries about a solved system, from which explanations are made."""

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
        """Whether the context is consistent. False also if Z3 gives up."""
        with self.model(context) as found:
            return found

    def assuming(self, facts: Sequence[Term]) -> Context:
        kvar = [each for each in facts if isinstance(each, KApp)]
        plain = conjoin([each for each in facts if not isinstance(each, KApp)])
        return self.solver.root.assume_all([*kvar, plain])

    def irredundant(self, facts: Sequence[Term], given: Sequence[Term] = ()) -> list[Term]:
        """Drops the facts that follow from `given` and the rest, later ones first."""
        kept = list(dict.fromkeys(facts))
        for fact in kept[::-1]:
            rest = [each for each in kept if each is not fact]
            kept = rest if self.follows([*given, *rest], fact) else kept
        return kept

    @contextmanager
    def model(self, context: Context) -> Iterator[bool]:
        """Yields whether the context has a model. Inside the block, `value` reads that model."""
        with self._solved_for(context):
            self.fixpoint.prover.focus(context)
            yield context.fact is not FALSE and bool(self.solver.smt.satisfiable())

    def value(self, term: Term) -> int:
        """The term's value in the current model. A formula counts as 0 if it holds."""
        return self.solver.smt.values([term.text])[0]

    def conjuncts(self, use: KApp) -> list[Term]:
        """What the candidates can say of a κ, even if it was eliminated."""
        with self._solved_for(use.kvar):
            formals = self.premises.formals(use.kvar)
            actuals = dict(zip(formals, use.args, strict=False))
            solution = self.fixpoint.solution[use.kvar]
            return [substitute(each, actuals) for each in solution.conjuncts()]

    def resolved(self, step: Context) -> Term:
        """The step's fact, with each κ replaced by its solution."""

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
        """Solves what is needed. All solutions share one Z3, so the other's stack is unwound."""
        if self.fixpoint is not self.solver.fixpoint:
            self.solver.fixpoint.prover.unwind()
        self.fixpoint.solve([needed])
        yield
        if self.fixpoint is not self.solver.fixpoint:
            self.fixpoint.prover.unwind()


def at_head(fact: Term, head: KApp) -> Term:
    """Substitutes the application's arguments in a fact about its κ's parameters."""
    return substitute(fact, head.actuals)
