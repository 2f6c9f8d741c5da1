"""What the signatures cannot say about integer operations.

A proof may trust that sums, differences and one multiplication by a constant do not overflow.
Other products and shifts do overflow in practice, so unless the model is ideal, their result is the
mathematical one only where that fits.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.logic.horn import Context
from liquid.logic.nonlinear import linear_facts
from liquid.logic.terms import (
    ONE,
    TRUE,
    ZERO,
    Linear,
    Term,
    Variables,
    add,
    at_most,
    conjoin,
    constant_value,
    equal,
    implies,
    less,
    modulo,
    multiply,
    number,
    subtract,
)

BITS = 63
MAX_INT = 2 ** (BITS - 1) - 1
MIN_INT = -MAX_INT - 1
_PRODUCTS = ("*", "Int.mul")
_BITWISE = {
    **{name: name for name in ("lsl", "lsr", "asr", "land")},
    "Int.shift_left": "lsl",
    "Int.shift_right_logical": "lsr",
    "Int.shift_right": "asr",
    "Int.logand": "land",
}


class Arithmetic:
    def __init__(self, variables: Variables, ideal: bool) -> None:
        self._variables = variables
        self._ideal = ideal

    def result(
        self, context: Context, operation: str, args: Sequence[Term], result: Term, wraps: bool
    ) -> tuple[Context, Term]:
        """The real result of a library function, given the one that its signature states."""
        context = context.assume(linear_facts(result))
        if operation in _BITWISE:
            return context.assume(
                self._bitwise(_BITWISE[operation], args[0], args[1], result)
            ), result
        if self._ideal or not wraps:
            return context, result
        if (value := constant_value(result)) is not None:
            return context, number((value - MIN_INT) % 2**BITS + MIN_INT)
        if operation in _PRODUCTS and not _is_one_scaling(*args):
            real = self._variables.fresh()
            return context.bind([real]).assume(self._unless_it_overflows(real, result)), real
        return context, result

    def _unless_it_overflows(self, real: Term, ideal: Term) -> Term:
        fits = conjoin([at_most(number(MIN_INT), ideal), at_most(ideal, number(MAX_INT))])
        return implies(TRUE if self._ideal else fits, equal(real, ideal))

    def _bitwise(self, operation: str, x: Term, y: Term, result: Term) -> Term:
        if operation == "land":
            return _mask(x, y, result)
        count = constant_value(y)
        if count is None or not 0 <= count < BITS:
            return TRUE
        scale = number(2**count)
        if operation == "lsl":
            return self._unless_it_overflows(result, multiply(x, scale))
        scaled = multiply(result, scale)
        floor = conjoin([at_most(scaled, x), less(x, add(scaled, scale))])
        return floor if operation == "asr" else implies(at_most(ZERO, x), floor)


def _is_one_scaling(x: Term, y: Term) -> bool:
    for factor, other in (x, y), (y, x):
        if constant_value(factor) is not None:
            scaled = isinstance(other, Linear) and any(abs(c) > 1 for c in other.coefficients)
            return not scaled
    return False


def _mask(x: Term, y: Term, result: Term) -> Term:
    if subtract(ZERO, x) == y:  # the lowest bit that is set
        return conjoin([implies(less(ZERO, each), at_most(ONE, result)) for each in (x, y)])
    for mask, other in (x, y), (y, x):
        bits = constant_value(mask)
        if bits and bits > 0 and bits & (bits + 1) == 0:
            return implies(at_most(ZERO, other), equal(result, modulo(other, number(bits + 1))))
    return TRUE
