"""Qualifiers taken from the program's own guards, goals and constants."""

from __future__ import annotations

from liquid.logic.horn import Region
from liquid.logic.qualifiers import Generaliser, Qualifier, inequalities
from liquid.logic.terms import Linear, Term, Variables, negate

# Nearer definitions come first, so these keep a long file from flooding each of its unknowns.
MAX_FORMULAS = 300
MAX_CONSTANTS = 24
MAX_SCALES = 2


class Miner:
    def __init__(self, variables: Variables) -> None:
        self._generaliser = Generaliser(variables)
        self._own: dict[Region, list[Qualifier]] = {}

    def formulas(self, region: Region) -> list[Qualifier]:
        found = dict.fromkeys([each for near in region.related for each in self._mine(near)])
        return list(found)[:MAX_FORMULAS]

    def constants(self, region: Region) -> list[Qualifier]:
        constants = dict.fromkeys([each for near in region.related for each in near.constants])
        return [
            qualifier
            for constant in list(constants)[:MAX_CONSTANTS]
            for sign, bound in (
                (1, constant),
                (1, constant - 1),
                (-1, constant),
                (-1, constant + 1),
            )
            for qualifier in self._generaliser.bound(sign, bound)
        ]

    def scalings(self, region: Region) -> list[Qualifier]:
        scales = dict.fromkeys(
            [each for near in region.related for each in near.scales if each > 1]
        )
        return [q for scale in list(scales)[:MAX_SCALES] for q in self._generaliser.scaled(scale)]

    def _mine(self, region: Region) -> list[Qualifier]:
        if region not in self._own:
            variants = [
                each for formula in dict.fromkeys(region.formulas) for each in _vary(formula)
            ]
            generalise = self._generaliser.qualifiers
            self._own[region] = [q for each in dict.fromkeys(variants) for q in generalise(each)]
        return self._own[region]


def _vary(formula: Term) -> list[Term]:
    """A loop runs while its guard holds and stops a step later; the guard may be negated."""
    if formula.op in ("and", "or", "not", "iff"):
        return [variant for part in formula.args for variant in _vary(part)]
    variants: list[Term] = []
    for part in inequalities(formula):
        for side in part, negate(part):
            if isinstance(side, Linear):
                variants += [side, Linear("<=", list(side.parts), side.constant + 1)]
    return variants
