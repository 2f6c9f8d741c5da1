"""Qualifiers taken from the program's own guards, goals and constants."""

from __future__ import annotations

from liquid.logic.horn import Region
from liquid.logic.qualifiers import Generaliser, Qualifier, inequalities
from liquid.logic.terms import Linear, Term, Variables, negate

# Nearer definitions come first, so these keep a long file from flooding each of its κs.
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
            for sign, offset in ((1, 0), (1, -1), (-1, 0), (-1, 1))  # <=, <, >= and >
            for qualifier in self._generaliser.bound(sign, constant + offset)
        ]

    def scalings(self, region: Region) -> list[Qualifier]:
        scales = {each: None for near in region.related for each in near.scales if each > 1}
        return [q for scale in list(scales)[:MAX_SCALES] for q in self._generaliser.scaled(scale)]

    def _mine(self, region: Region) -> list[Qualifier]:
        if region not in self._own:
            variants = [v for formula in dict.fromkeys(region.formulas) for v in _vary(formula)]
            generalise = self._generaliser.qualifiers
            self._own[region] = [q for each in dict.fromkeys(variants) for q in generalise(each)]
        return self._own[region]


def _vary(formula: Term) -> list[Term]:
    """Each bound and its negation, also loosened by one: a loop on `i < n` ends at `i <= n`."""
    if formula.op in ("and", "or", "not", "iff"):
        return [variant for part in formula.args for variant in _vary(part)]
    variants: list[Term] = []
    for part in inequalities(formula):
        for side in part, negate(part):
            if isinstance(side, Linear):
                variants += [side, Linear("<=", list(side.parts), side.constant + 1)]
    return variants
