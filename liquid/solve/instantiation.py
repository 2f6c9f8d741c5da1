"""The paper's Inst: fills the holes of qualifiers, by sort, with what a κ can mention.

Every instance is well sorted and in scope, so there are no well-formedness constraints to solve.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import gcd, prod

from liquid.logic.horn import Subject
from liquid.logic.qualifiers import (
    ELEMENT,
    FLAG,
    ORDERED,
    SET,
    SIZE,
    Hole,
    Qualifier,
    inequalities,
    is_size,
)
from liquid.logic.sets import is_universal
from liquid.logic.terms import SET_SORT, Linear, Term, Var, collect, substitute, subterms
from liquid.solve.candidates import Parts, families_of

# A qualifier with many holes is filled from the nearest subjects only, to stay within this.
MAX_INSTANCES = 2_000

_Fit = tuple[tuple[tuple[str, str], ...], bool, str | None]  # what a hole asks of its subject
_Filler = tuple[Term, ...]


class _Pattern:
    """Qualifiers that are filled together: `c1 * _ + c2 * _ <= k` for several k, or one other."""

    def __init__(self, holes: Sequence[Hole], formula: Term) -> None:
        weights = dict(formula.parts) if isinstance(formula, Linear) else {}
        holes = sorted(
            holes, key=lambda hole: (not hole.is_value, weights.get(hole.measures[0][1], 0))
        )
        self.fits: tuple[_Fit, ...] = tuple(
            (tuple((measure, v.sort) for measure, v in hole.measures), hole.is_value, hole.name)
            for hole in holes
        )
        self.variables = [variable for hole in holes for _, variable in hole.measures]
        self.formula = formula
        self.weights: tuple[int, ...] = ()
        self.bound = 0
        if isinstance(formula, Linear) and all(isinstance(atom, Var) for atom in formula.args):
            self.weights = tuple(weights.get(variable, 0) for variable in self.variables)
            self.bound = formula.constant
        # With one term in two of its holes, it would only repeat a simpler qualifier.
        self.idempotent = any(each.op in ("or", "union", "same") for each in subterms(formula))
        self.key = (self.fits, self.weights or formula.text)


class Instantiator:
    def __init__(self) -> None:
        self._patterns: dict[Qualifier, list[_Pattern]] = {}
        self.made = 0

    def families(
        self, qualifiers: Iterable[Qualifier], values: Sequence[Subject], others: Sequence[Subject]
    ) -> dict[Parts, set[int]]:
        """The instances in which `v` is one of the values."""
        if others and any(each.inward for each in values):
            qualifiers, outward = list(qualifiers), [each for each in values if not each.inward]
            families = self.families(qualifiers, outward, others)
            merge(families, self.families(qualifiers, values, ()))
            return families
        filling = _Filling(values, [each for each in others if not each.inward])
        if values:
            merged: dict[object, tuple[_Pattern, set[int]]] = {}
            for qualifier in qualifiers:
                if qualifier not in self._patterns:
                    parts = filter(is_universal, inequalities(qualifier.formula))
                    self._patterns[qualifier] = [_Pattern(qualifier.holes, p) for p in parts]
                for pattern in self._patterns[qualifier]:
                    merged.setdefault(pattern.key, (pattern, set()))[1].add(pattern.bound)
            for pattern, bounds in merged.values():
                filling.add(pattern, bounds)
        self.made += len(filling.families)
        return filling.families


def merge(families: dict[Parts, set[int]], more: Mapping[Parts, set[int]]) -> None:
    for parts, bounds in more.items():
        families[parts] |= bounds


class _Filling:
    def __init__(self, values: Sequence[Subject], others: Sequence[Subject]) -> None:
        self._values = values
        self._subjects = [*values, *others]
        own = [(measure, term) for subject in values for measure, term in subject.measures.items()]
        self._own = frozenset().union(*[term.variables for _, term in own])
        # A measure's elements are of whatever type the values in scope are.
        holds = any(measure[0] == ELEMENT or term.is_set for measure, term in own)
        measures = [
            measure for each in (self._subjects if holds else values) for measure in each.measures
        ]
        self._orders = list(dict.fromkeys(f for f in measures if f == "int" or f.startswith("'")))
        self._orders += [ELEMENT] * (holds and not self._orders)
        self._fillers: dict[tuple[_Fit, str], list[_Filler]] = {}
        self.families: dict[Parts, set[int]] = defaultdict(set)

    def add(self, pattern: _Pattern, bounds: set[int]) -> None:
        generic = any(f == ORDERED for measures, _, _ in pattern.fits for f, _ in measures)
        for order in self._orders if generic else ["int"]:
            for fillers in product(*_limited([self._fill(fit, order) for fit in pattern.fits])):
                terms = sum(fillers, ())
                if pattern.weights:
                    self._add_bounds(zip(terms, pattern.weights, strict=True), bounds)
                elif not pattern.idempotent or len(set(terms)) == len(terms):
                    mapping = dict(zip(pattern.variables, terms, strict=True))
                    self._add_formula(substitute(pattern.formula, mapping))

    def _add_formula(self, formula: Term) -> None:
        for parts, bounds in families_of([formula]).items():
            if not parts[0][0].is_bool:
                self._add_bounds(parts, bounds)
            elif not self._own.isdisjoint(parts[0][0].variables):
                self.families[parts] = bounds

    def _add_bounds(self, weighted: Iterable[tuple[Term, int]], bounds: set[int]) -> None:
        parts, offset = collect(weighted)
        if all(self._own.isdisjoint(atom.variables) for atom, _ in parts):
            return
        factor = gcd(*[coefficient for _, coefficient in parts])
        if factor != 1 or offset:
            parts = [(atom, coefficient // factor) for atom, coefficient in parts]
            bounds = {(bound - offset) // factor for bound in bounds}
        atom, sign = parts[0]
        if len(parts) == 1 and isinstance(atom, Var):  # leave out what the variable's type says
            most = atom.high if sign > 0 else atom.low
            if most is not None:
                bounds = {bound for bound in bounds if bound < sign * most}
        if bounds:
            self.families[tuple(parts)] |= bounds

    def _fill(self, fit: _Fit, order: str) -> list[_Filler]:
        if (fit, order) not in self._fillers:
            measures, is_value, name = fit
            found: dict[_Filler, None] = {}
            for subject in self._values if is_value else self._subjects:
                if name is None or _is_called(subject, name):
                    choices = [_terms(subject, measure, sort, order) for measure, sort in measures]
                    found.update(dict.fromkeys(product(*choices)))
            self._fillers[fit, order] = list(found)
        return self._fillers[fit, order]


def _terms(subject: Subject, wanted: str, sort: str, order: str) -> list[Term]:
    measures: Iterable[tuple[str, Term]] = subject.measures.items()
    if wanted == SIZE:
        return [term for measure, term in measures if is_size(measure, term)]
    if wanted == ORDERED:
        return [term for measure, term in measures if measure == order or measure[0] == ELEMENT]
    if wanted not in (FLAG, SET):
        measures = [(f, subject.measures[f]) for f in wanted.split("|") if f in subject.measures]
    kind = sort == "Bool", sort == SET_SORT
    return [term for _, term in measures if (term.is_bool, term.is_set) == kind]


def _is_called(subject: Subject, name: str) -> bool:
    return subject.name.endswith(name) if name.startswith(".") else subject.name == name


def _limited(choices: list[list[_Filler]]) -> list[list[_Filler]]:
    """Shorten the longest lists until their product is small enough."""
    most = max(map(len, choices), default=0)
    while prod([min(len(fillers), most) for fillers in choices]) > MAX_INSTANCES:
        most -= 1 + most // 16
    return [fillers[:most] for fillers in choices]
