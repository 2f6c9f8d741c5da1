"""Qualifiers: formulas with holes, from which an unknown's candidates are made."""

from __future__ import annotations

from liquid.logic.terms import Linear, Term, Var, Variables, compare, conjuncts, negate, substitute
from liquid.record import Record

# Facets that stand for several: a hole takes each that its subject has.
SIZE = "size"  # an integer, a length or a dimension
ORDERED = "ordered"  # an integer or a type variable's value, the same in all holes of a qualifier
SIZES = ("int", "len", "dim", "dim1", "dim2", "dim3")


class Hole(Record):
    """Stands for one subject. `facets` says which variable of the formula takes which term."""

    facets: tuple[tuple[str, Var], ...]
    is_value: bool = False
    name: str | None = None  # only the subject so named fits; ".size" fits that field of anything


class Qualifier(Record):
    formula: Term
    holes: tuple[Hole, ...]


def inequalities(formula: Term) -> list[Term]:
    """A formula's conjuncts, with each equation as two bounds: they can then be lost one by one."""
    found: list[Term] = []
    for part in conjuncts(formula):
        if isinstance(part, Linear) and part.op == "=":
            below = Linear("<=", list(part.parts), part.constant)
            found += [below, negate(Linear("<=", list(part.parts), part.constant - 1))]
        else:
            found.append(part)
    return found


class Generaliser:
    """Turns a program's own formulas into qualifiers, with a hole for each variable."""

    MOST_VARIABLES = 4

    def __init__(self, variables: Variables) -> None:
        self._pool = {
            is_bool: [variables.fresh(is_bool) for _ in range(self.MOST_VARIABLES)]
            for is_bool in (False, True)
        }
        self._made: dict[tuple[Term, int], Qualifier] = {}

    def qualifiers(self, formula: Term) -> list[Qualifier]:
        """One for each variable as the value. Alike formulas give the very same objects."""
        originals = self._canonical_order(formula)
        if len(originals) > self.MOST_VARIABLES:
            return []
        renaming = {old: self._pool[old.is_bool][index] for index, old in enumerate(originals)}
        pattern = substitute(formula, renaming)
        for value in range(len(originals)):
            if (pattern, value) not in self._made:
                holes = [
                    Hole((("bool" if new.is_bool else SIZE, new),), index == value)
                    for index, new in enumerate(renaming.values())
                ]
                self._made[pattern, value] = Qualifier(pattern, tuple(holes))
        return [self._made[pattern, value] for value in range(len(originals))]

    def bound(self, sign: int, constant: int) -> list[Qualifier]:
        """`v <= constant`, or `constant <= v` for the sign -1."""
        return self.qualifiers(compare("<=", [(self._pool[False][0], sign)], sign * constant))

    def scaled(self, factor: int) -> list[Qualifier]:
        """`factor * x` against `y`: at most, or less, or short of it by less than the factor."""
        x, y = self._pool[False][:2]
        bounds = ((1, 0), (1, -1), (-1, 0), (-1, factor - 1))
        formulas = [compare("<=", [(x, sign * factor), (y, -sign)], k) for sign, k in bounds]
        return [qualifier for formula in formulas for qualifier in self.qualifiers(formula)]

    @staticmethod
    def _canonical_order(formula: Term) -> list[Var]:
        weights = dict(formula.parts) if isinstance(formula, Linear) else {}
        return sorted(formula.variables, key=lambda each: (weights.get(each, 0), each.number))
