"""The current solution of one κ, the paper's A(κ): the candidates that are not yet refuted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy

from liquid.base.record import Record
from liquid.logic.nonlinear import nonlinear_terms
from liquid.logic.sets import compares_sets
from liquid.logic.terms import FALSE, TRUE, Term, conjoin, implies
from liquid.solve.candidates import Candidates, Families, families_of
from liquid.solve.discovery.hull import Hull


class Case(Record):
    """The candidates that hold wherever the guard does."""

    guard: Term
    candidates: Candidates
    hull: Hull | None = None

    def facts(self, reduced: bool = False) -> list[Term]:
        affine = self.hull.strongest() if self.hull and not self.candidates.is_false else []
        return [*(self.candidates.reduced() if reduced else self.candidates.strongest()), *affine]


class Assignment:
    def __init__(self, cases: Sequence[Case]) -> None:
        self.cases = list(cases)
        self._state()
        probes = self.probes()
        self.nonlinear = [term for probe in probes for term in nonlinear_terms(probe)]
        self.has_sets = any(probe.is_bool and compares_sets(probe) for probe in probes)

    @staticmethod
    def of(families: Families, guards: Sequence[Term] = ()) -> Assignment:
        """All the candidates, once with no guard and once under each guard."""
        return Assignment([Case(guard, Candidates(families)) for guard in (TRUE, *guards)])

    @staticmethod
    def assuming(formulas: Sequence[Term]) -> Assignment:
        """The formulas are the candidates, and `false` is not one."""
        candidates = Candidates({((each, 1),): [0] for each in formulas})
        candidates.drop_false()
        return Assignment([Case(TRUE, candidates)])

    def copy(self) -> Assignment:
        return Assignment([Case(c.guard, copy(c.candidates), copy(c.hull)) for c in self.cases])

    def including(self, formulas: Sequence[Term], guards: Sequence[Term]) -> Assignment:
        if not formulas:
            return self
        return Assignment(self.cases + Assignment.of(families_of(formulas), guards).cases)

    def __len__(self) -> int:
        return sum(len(case.candidates) for case in self.cases)

    @property
    def is_false(self) -> bool:
        return bool(self._formulas) and self._formulas[0] is FALSE

    def strongest(self) -> list[Term]:
        """Formulas whose conjunction is the current solution."""
        return self._stated(reduced=False)

    def reduced(self) -> list[Term]:
        """Fewer formulas that say the same. The list is the same object until that changes."""
        return self._formulas

    def loosest(self, margin: int) -> list[Term]:
        """Weak consequences of the solution. A model that breaks one refutes a whole family."""
        return [
            implies(case.guard, conjoin(case.candidates.loosest(margin))) for case in self.cases
        ]

    def conjuncts(self) -> list[Term]:
        """The current solution, as the smallest conjuncts."""
        return [implies(case.guard, fact) for case in self.cases for fact in case.facts()]

    def living(self) -> list[Term]:
        """Every candidate that is not yet refuted, even if a stronger one implies it."""
        return [
            implies(case.guard, case.candidates.formula(bit))
            for case in self.cases
            for bit in range(len(case.candidates))
            if case.candidates.alive >> bit & 1
        ]

    def probes(self) -> list[Term]:
        """The terms whose values in a model decide which candidates it refutes."""
        found: dict[Term, None] = {}
        for case in self.cases:
            found.update(dict.fromkeys(case.candidates.probes()))
            found.update(dict.fromkeys(case.hull.probes() if case.hull else ()))
            if case.guard is not TRUE:
                found[case.guard] = None
        return list(found)

    def refute(self, model: Mapping[Term, int]) -> None:
        """Drop all that is false in the model, where a formula that holds counts as 0."""
        for case in self.cases:
            if case.guard is TRUE or model[case.guard] == 0:
                case.candidates.refute(model)
                if case.hull:
                    case.hull.refute(model)
        self._state()

    def abandon(self) -> None:
        self.cases = []
        self._state()

    def _state(self) -> None:
        self._formulas = self._stated(reduced=True)

    def _stated(self, reduced: bool) -> list[Term]:
        formulas: list[Term] = []
        for case in self.cases:
            facts = case.facts(reduced)
            if case.guard is TRUE:
                formulas += facts
            elif facts := [fact for fact in facts if fact not in formulas]:
                formulas.append(implies(case.guard, conjoin(facts)))
        return formulas
