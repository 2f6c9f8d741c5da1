"""The paper's solver, as the tests' oracle and the benchmark's baseline.

Each κ starts as all its candidates. While a clause is invalid, its head keeps those that the
body implies, at one query for each. It shares no code with the package's solver but the link to Z3.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.logic.horn import Clause, Context, KApp, KVar, System
from liquid.logic.terms import Term, substitute
from liquid.solve.assignment import Assignment
from liquid.solve.smt import Smt

Solution = dict[KVar, list[Term]]


def living(assignment: Assignment) -> list[Term]:
    """Every candidate that the package's solver would start from, `false` included."""
    (case,) = assignment.cases
    return [case.candidates.formula(bit) for bit in range(len(case.candidates))]


class Textbook:
    def __init__(self, system: System, candidates: Callable[[KVar], list[Term]]) -> None:
        self.smt = Smt(system.variables)
        self.solution: Solution = {kvar: candidates(kvar) for kvar in system.kvars}

    def solve(self, clauses: Sequence[Clause]) -> Solution:
        pending = list(clauses)
        while pending:
            clause = pending.pop(0)
            kvar = clause.head.kvar
            holds = self.implied(clause.context, self._applied(clause.head))
            if not all(holds):
                candidates = zip(self.solution[kvar], holds, strict=True)
                self.solution[kvar] = [candidate for candidate, kept in candidates if kept]
                pending += [c for c in clauses if c not in pending and _reads(c.context, kvar)]
        return self.solution

    def implied(self, context: Context, claims: Sequence[Term]) -> list[bool]:
        self.smt.push()
        for step in context.ancestry():
            facts = self._applied(step.fact) if isinstance(step.fact, KApp) else [step.fact]
            self.smt.send("".join(f"(assert {fact.text})" for fact in facts))
        answers = []
        for claim in claims:
            self.smt.push()
            self.smt.send(f"(assert (not {claim.text}))")
            answers.append(self.smt.satisfiable() is False)
            self.smt.pop()
        self.smt.pop()
        return answers

    def _applied(self, use: KApp) -> list[Term]:
        actuals = dict(zip(use.kvar.params, use.args, strict=True))
        return [substitute(candidate, actuals) for candidate in self.solution[use.kvar]]


def _reads(context: Context, kvar: KVar) -> bool:
    facts = (step.fact for step in context.ancestry())
    return any(isinstance(fact, KApp) and fact.kvar is kvar for fact in facts)
