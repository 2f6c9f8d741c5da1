"""Proofs as a plain SMT-LIB script, which any solver can confirm: every answer must be `unsat`."""

from __future__ import annotations

from liquid.logic.horn import Context, KVar
from liquid.logic.sets import AXIOMS
from liquid.logic.terms import PRELUDE, Term
from liquid.solve.fixpoint import Fixpoint
from liquid.solve.prover import Prover
from liquid.solve.smt import Smt
from liquid.solve.solver import Solver

HEADER = f"""\
; A proof by liquid. Each (check-sat) is one obligation, and must be answered with unsat.
; Each define-fun of a k is the solution of a κ. The others are written out in place.
; product, quotient and modulo are *, / and mod of two variables; linear facts of them are given.
(set-logic ALL)
{PRELUDE}"""


class _Transcript(Smt):
    """Records the commands instead of sending them to Z3."""

    def satisfiable(self) -> bool:
        self.send("(check-sat)")
        return False

    def text(self) -> str:
        return "\n".join(self._pending) + "\n"


def certificate(solver: Solver) -> str:
    """The solver's proofs, each with all the clauses that its solution must satisfy."""
    script = _Transcript(solver.system.variables)
    script.open()
    for fixpoint in dict.fromkeys([proof.fixpoint for proof in solver.proofs]):
        prover = Prover(script, solver.premises, fixpoint.solved)
        with script.scope():
            for kvar in fixpoint.solution:
                prover.define(kvar)
            for name, context, claim in _obligations(solver, fixpoint):
                prover.focus(context)
                script.send(f"; {name}")
                prover.implies(context, claim, limits=True)
            prover.unwind()
    script.pop()
    text = script.text()
    return f"(push)\n{AXIOMS}{text}(pop)\n" if "set-" in text else text


def _obligations(solver: Solver, fixpoint: Fixpoint) -> list[tuple[str, Context, Term]]:
    found: list[tuple[str, Context, Term]] = []
    kvars: list[KVar] = [each for each in fixpoint.solution if fixpoint.solved(each)]
    for clause in solver.premises.in_program_order(kvars):
        head = solver.premises.explicit(clause.head)
        found.append((f"a clause for {head.kvar.name}", clause.context, head))
    for goal in [g for proof in solver.proofs if proof.fixpoint is fixpoint for g in proof.goals]:
        line, column = goal.check.span.source.position(goal.check.span.start)
        name = f"{goal.check.kind} at line {line}, column {column}"
        found.append((name, goal.context, goal.claim))
    return found
