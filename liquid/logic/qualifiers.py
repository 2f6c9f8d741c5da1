"""Qualifiers: formulas with holes, from which a κ's candidates are made."""

from __future__ import annotations

from functools import partial

from liquid.base.record import Record
from liquid.logic.terms import (
    Linear,
    Term,
    Var,
    Variables,
    at_most,
    compare,
    conjoin,
    conjuncts,
    disjoin,
    less,
    negate,
    substitute,
)

# Wildcard measures: a hole with one of these takes each matching measure of its subject.
SIZE = "<size>"  # an integer, a length, a dimension or an integer measure
ORDERED = "<ordered>"  # an integer or a type variable's value, the same in all holes of a qualifier
FLAG = "<flag>"  # a boolean, or a boolean measure
SET = "<set>"  # a set measure
ELEMENT = "@"  # starts the key of a measure that gives one of a container's elements


def is_size(measure: str, term: Term) -> bool:
    return measure[0] not in ("'", ELEMENT) and measure not in ("tag", "origin") and term.is_integer


class Hole(Record):
    """The paper's ⋆, for one subject. `measures` says which variable takes which term.

    A measure may go by several names, so a key may list alternatives, with "|" between them.
    """

    measures: tuple[tuple[str, Var], ...]
    is_value: bool = False
    name: str | None = None  # only the subject so named fits; ".size" fits that field of anything


class Qualifier(Record):
    formula: Term
    holes: tuple[Hole, ...]
    of_node: bool = False  # a `val` says it of a node's fields, which its holes name


def loosened(fact: Term, *slacks: int) -> list[Term]:
    """The bound, weakened by each slack. Nothing if the fact is not a bound."""
    if not isinstance(fact, Linear) or fact.op != "<=":
        return []
    return [Linear("<=", list(fact.parts), fact.constant + slack) for slack in slacks]


def inequalities(formula: Term) -> list[Term]:
    """A formula's conjuncts, with each equation as two bounds, which Weaken can drop apart."""
    found: list[Term] = []
    for part in conjuncts(formula):
        if isinstance(part, Linear) and part.op == "=":
            below = Linear("<=", list(part.parts), part.constant)
            above = negate(Linear("<=", list(part.parts), part.constant - 1))
            found += [*conjuncts(_by_cases(below)), *conjuncts(_by_cases(above))]
        else:
            found += conjuncts(_by_cases(part))
    return found


def _by_cases(bound: Term) -> Term:
    """`max a b <= n` is `a <= n && b <= n`, and so on for `min` and `abs`."""
    if not isinstance(bound, Linear) or bound.op != "<=":
        return bound
    for atom, weight in bound.parts:
        if atom.op != "ite":
            continue
        condition, then, otherwise = atom.args
        larger = condition in (at_most(otherwise, then), less(otherwise, then))
        if larger or condition in (at_most(then, otherwise), less(then, otherwise)):
            sides = [
                [each if each is not atom else side for each in bound.args]
                for side in atom.args[1:]
            ]
            connect = conjoin if larger == (weight > 0) else disjoin
            return connect([_by_cases(bound.with_args(side)) for side in sides])
    return bound


class Generaliser:
    """Turns a program's own formulas into qualifiers, with a hole for each variable."""

    MAX_VARIABLES = 4

    def __init__(self, variables: Variables) -> None:
        self._pool = {
            measure: [fresh() for _ in range(self.MAX_VARIABLES)]
            for measure, fresh in (
                (SIZE, variables.fresh),
                (FLAG, partial(variables.fresh, True)),
                (SET, variables.set),
            )
        }
        self._made: dict[tuple[Term, tuple[str, ...], int], Qualifier] = {}

    def qualifiers(self, formula: Term) -> list[Qualifier]:
        """One qualifier for each variable as `v`. Formulas of one shape give the same objects."""
        weights = dict(formula.parts) if isinstance(formula, Linear) else {}
        originals = sorted(formula.variables, key=lambda each: (weights.get(each, 0), each.number))
        if len(originals) > self.MAX_VARIABLES:
            return []
        renaming = {old: self._pool[_kind(old)][index] for index, old in enumerate(originals)}
        pattern = substitute(formula, renaming)
        of_elements = any(each.is_set or ELEMENT in each.measure for each in originals)
        plain = ORDERED if of_elements else SIZE
        kinds = tuple([old.measure or _kind(old).replace(SIZE, plain) for old in originals])
        for value in range(len(originals)):
            if (pattern, kinds, value) not in self._made:
                holes = [
                    Hole(((kinds[index], new),), index == value)
                    for index, new in enumerate(renaming.values())
                ]
                self._made[pattern, kinds, value] = Qualifier(pattern, tuple(holes))
        return [self._made[pattern, kinds, value] for value in range(len(originals))]

    def bound(self, sign: int, constant: int) -> list[Qualifier]:
        """`v <= constant`, or `constant <= v` for the sign -1."""
        return self.qualifiers(compare("<=", [(self._pool[SIZE][0], sign)], sign * constant))

    def scaled(self, factor: int) -> list[Qualifier]:
        """`factor * x` against `y`: at most, or less, or short of it by less than the factor."""
        x, y = self._pool[SIZE][:2]
        bounds = ((1, 0), (1, -1), (-1, 0), (-1, factor - 1))
        formulas = [compare("<=", [(x, sign * factor), (y, -sign)], k) for sign, k in bounds]
        return [qualifier for formula in formulas for qualifier in self.qualifiers(formula)]


def _kind(variable: Var) -> str:
    return FLAG if variable.is_bool else SET if variable.is_set else SIZE
