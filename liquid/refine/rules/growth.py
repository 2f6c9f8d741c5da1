"""How far integers can grow in a run that is not huge.

Such a run takes at most 2^30 steps, and its collections have fewer than 2^30 elements.

An addition that moves a number by at most `step` passes at most `step` other numbers, so all of
them together pass at most 2^30 * `step`. By the pigeonhole principle, a wider range has a
*threshold* that none of them crosses. We do not know which number that is, so it is a variable.
That a counter stays below it is then an ordinary invariant, which the fixpoint has to find. It
finds none for a value that starts as an unbounded input, or that is doubled again and again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from liquid.logic import terms
from liquid.logic.terms import ZERO, Term, Variables, at_most, conjoin, equal, subtract
from liquid.syntax import formulas as syntax
from liquid.typed.tree import Measure, Names
from liquid.typed.types import Con, Product, Type, TypeDecl, representation

MAX_STEPS = 2**30
MAX_ELEMENTS = 2**30 - 1
# For each threshold, its `step` and the least value that it may have. They are for counters,
# strides, totals of lengths, and totals of counters. The lower ones leave room to add or scale.
_THRESHOLDS = ((1, 2**30), (2**16, 2**46), (2**30, 2**59), (2**31, 2**60))


class Growth:
    def __init__(self, variables: Variables) -> None:
        self.thresholds = {
            variables.fresh(False, least, least + MAX_STEPS * step): step
            for step, least in _THRESHOLDS
        }

    def candidates(self, sizes: Iterable[Term]) -> list[Term]:
        """That each term is within each threshold."""
        return [side for term in sizes for each in self.thresholds for side in _sides(term, each)]

    def added(self, operands: Iterable[Term], result: Term) -> Term:
        """What holds of a sum or difference that the run computes."""
        facts = []
        for operand in [each for each in operands if each.variables]:
            for threshold, step in self.thresholds.items():
                is_small = within(subtract(result, operand), terms.number(step))
                facts.append(terms.implies(is_small, _alike(operand, result, threshold)))
        return conjoin(facts)

    def counted(self, first: Term, index: Term) -> Term:
        """What holds of an index that a `for` reaches, one step at a time."""
        return conjoin([_alike(first, index, each) for each in self.thresholds])


def measure_bound(measure: Measure) -> int | None:
    """A bound on a measure that counts nodes, such as a size or a height. A tree has as many
    elements as a traversal of it meets, whether or not its parts are shared."""

    def summands(formula: syntax.Formula) -> list[syntax.Formula]:
        match formula:
            case (
                syntax.Binary(("+",) | ("-",), left, right)
                | syntax.Call("min" | "max", (left, right))
                | syntax.Conditional(_, left, right)
            ):
                return summands(left) + summands(right)
        return [formula]

    constants, children = 0, 1
    for constructor, case in measure.cases.items():
        uncounted = set(_children(case.names, Product(constructor.args), measure.decl))
        for term in summands(case.body):
            match term:
                case syntax.Literal(value):
                    constants += abs(value)
                case syntax.Call(measure.name, (syntax.Name(part),)) if part in uncounted:
                    uncounted.remove(part)
                    children += 1
                case _:
                    return None
    return constants * children * MAX_ELEMENTS


def _children(names: Names, type: Type, decl: TypeDecl) -> Iterator[str]:
    """Names the parts of type `decl`. A measure of the same name on another type is unbounded."""
    match names, representation(type):
        case tuple(), Product(items):
            for name, item in zip(names, items, strict=True):
                yield from _children(name, item, decl)
        case str(), Con() as head if head.decl is decl:
            yield names


def within(term: Term, bound: Term) -> Term:
    return conjoin(_sides(term, bound))


def _sides(term: Term, bound: Term) -> list[Term]:
    return [at_most(subtract(ZERO, bound), term), at_most(term, bound)]


def _alike(before: Term, after: Term, threshold: Term) -> Term:
    """Neither the threshold nor its negation lies between them."""
    return conjoin(map(equal, _sides(before, threshold), _sides(after, threshold)))
