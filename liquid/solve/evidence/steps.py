"""Watching the first rung weaken its unknowns."""

from __future__ import annotations

from collections.abc import Mapping

from liquid.base.record import Record
from liquid.logic.horn import Clause, Unknown
from liquid.logic.terms import Term
from liquid.solve.assignment import Beliefs
from liquid.solve.solver import Solver


class Step(Record):
    clause: Clause
    model: Mapping[Term, int]  # a formula that holds counts as 0
    dropped: list[Term]
    left: list[Term]  # the strongest of the rest


class Steps:
    """It must be made before the solver is asked anything."""

    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._alive: dict[Unknown, list[Term]] = {}
        self.taken: list[Step] = []
        solver.fixpoint.observer = self._note

    def initial(self, unknown: Unknown) -> list[Term]:
        return _living(self._solver.ladder.simple(unknown))

    def _note(self, clause: Clause, model: Mapping[Term, int]) -> None:
        unknown = clause.head.unknown
        beliefs = self._solver.fixpoint.solution[unknown]
        before = self._alive[unknown] if unknown in self._alive else self.initial(unknown)
        self._alive[unknown] = _living(beliefs)
        after = set(self._alive[unknown])
        dropped = [each for each in before if each not in after]
        self.taken.append(Step(clause, model, dropped, beliefs.strongest()))


def _living(beliefs: Beliefs) -> list[Term]:
    return [
        case.candidates.formula(bit)
        for case in beliefs.cases
        for bit in range(len(case.candidates))
        if case.candidates.alive >> bit & 1
    ]
