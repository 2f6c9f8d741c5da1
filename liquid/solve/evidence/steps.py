"""A record of each step of Weaken under the first strategy, for `--trace`."""

from __future__ import annotations

from collections.abc import Mapping

from liquid.base.record import Record
from liquid.logic.horn import Clause, KVar
from liquid.logic.terms import Term
from liquid.solve.solver import Solver


class Step(Record):
    clause: Clause
    model: Mapping[Term, int]  # a formula that holds counts as 0
    dropped: list[Term]
    left: list[Term]  # the strongest of the rest


class Steps:
    """Records the steps. It must be made before the solver is asked anything."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._alive: dict[KVar, list[Term]] = {}
        self.taken: list[Step] = []
        solver.fixpoint.observer = self._note

    def initial(self, kvar: KVar) -> list[Term]:
        return self._solver.strategies.simple(kvar).living()

    def _note(self, clause: Clause, model: Mapping[Term, int]) -> None:
        kvar = clause.head.kvar
        assignment = self._solver.fixpoint.solution[kvar]
        before = self._alive[kvar] if kvar in self._alive else self.initial(kvar)
        self._alive[kvar] = assignment.living()
        after = set(self._alive[kvar])
        dropped = [each for each in before if each not in after]
        self.taken.append(Step(clause, model, dropped, assignment.strongest()))
