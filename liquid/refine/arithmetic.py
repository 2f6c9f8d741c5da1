"""What the signatures cannot say about integer operations.

A proof may trust that sums, differences and one multiplication by a constant do not overflow.
Other products and shifts do overflow in practice, so unless the model is ideal, their result is the
mathematical one only where that fits.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core.signatures import has
from liquid.core.tree import Apply
from liquid.logic.horn import Check, Context, Goal, System
from liquid.logic.terms import (
    ONE,
    TRUE,
    ZERO,
    Linear,
    Term,
    Var,
    add,
    at_most,
    collect,
    conjoin,
    constant_value,
    equal,
    implies,
    less,
    modulo,
    multiply,
    number,
    subtract,
    truth,
)
from liquid.ml.typed import External
from liquid.refine.model import BITS, MAX_INT, MAX_RANDOM_BOUND, MIN_INT, Model, Operation

WIDEST_MODULUS = 2**24  # Z3 is slow to divide by more
_PRODUCTS = ("*", "Int.mul")
_BITWISE = {
    **{name: name for name in ("lsl", "lsr", "asr", "land")},
    "Int.shift_left": "lsl",
    "Int.shift_right_logical": "lsr",
    "Int.shift_right": "asr",
    "Int.logand": "land",
}


class Arithmetic:
    def __init__(self, system: System, model: Model) -> None:
        self._variables = system.variables
        self._model = model
        self.overflows: dict[Goal, Operation] = {}  # that each operation taken to be exact does fit
        self.limits: list[Goal] = []  # what a library function needs only on a real machine

    def result(
        self, context: Context, call: Apply, function: External, args: Sequence[Term], result: Term
    ) -> tuple[Context, Term]:
        """The real result of a library function, given the one that its signature states."""
        name = function.name
        if name in _BITWISE:
            return context.assume(self._bitwise(_BITWISE[name], args[0], args[1], result)), result
        if not has(function, "wraps"):
            return context, result
        if name not in _PRODUCTS:
            return self.wrapped(context, call, result)
        return self.wrapped(context, call, result, _is_one_scaling(*args), by_one_turn=False)

    def wrapped(
        self,
        context: Context,
        at: Operation,
        exact: Term,
        trusted: bool = True,
        by_one_turn: bool = True,
    ) -> tuple[Context, Term]:
        """What an operation gives whose mathematical result is `exact`."""
        if self._model.ideal or _surely_fits(exact):
            return context, exact
        if (value := constant_value(exact)) is not None:
            return context, number((value - MIN_INT) % 2**BITS + MIN_INT)
        if trusted and at not in self._model.wrapping:
            self.overflows[Goal(context, _fits(exact), Check("overflow", at.span))] = at
            return context, exact
        real = self._variables.limited(MIN_INT, MAX_INT)
        facts = [self._unless_it_overflows(real, exact)]
        if by_one_turn:  # a sum is never out by more
            turn = number(2**BITS)
            facts.append(implies(less(number(MAX_INT), exact), equal(real, subtract(exact, turn))))
            facts.append(implies(less(exact, number(MIN_INT)), equal(real, add(exact, turn))))
        return context.bind([real]).assume(conjoin(facts)), real

    def limit(self, context: Context, bound: Term, check: Check) -> None:
        if not self._model.ideal and not check.handled:
            self.limits.append(Goal(context, at_most(bound, number(MAX_RANDOM_BOUND)), check))

    def _unless_it_overflows(self, real: Term, ideal: Term) -> Term:
        return implies(TRUE if self._model.ideal else _fits(ideal), equal(real, ideal))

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
        if operation == "asr":
            return floor
        unsigned = add(x, number(2**BITS))
        high = conjoin([at_most(scaled, unsigned), less(unsigned, add(scaled, scale))])
        negative = conjoin([at_most(number(MIN_INT), x), less(x, ZERO), truth(count > 0)])
        return conjoin([implies(at_most(ZERO, x), floor), implies(negative, high)])


def _fits(term: Term) -> Term:
    return conjoin([at_most(number(MIN_INT), term), at_most(term, number(MAX_INT))])


def _surely_fits(term: Term) -> bool:
    """Whether the types of its variables alone keep it in range, as with `len a - 1`."""
    if term.op in ("quot", "remainder"):
        return constant_value(term.args[1]) != -1
    parts, least = collect([(term, 1)])
    most = least
    for atom, coefficient in parts:
        low, high = atom.limits or (atom.low, atom.high) if isinstance(atom, Var) else (None, None)
        if low is None or high is None:
            return False
        ends = coefficient * low, coefficient * high
        least, most = least + min(ends), most + max(ends)
    return MIN_INT <= least <= most <= MAX_INT


def scale_of(operation: str, args: Sequence[Term]) -> int | None:
    """The constant by which the operation multiplies or divides, if it does."""
    constants = [constant_value(arg) for arg in args]
    if _BITWISE.get(operation, "land") != "land":
        return 2 ** constants[1] if constants[1] and 0 < constants[1] < BITS else None
    return constants[1] or constants[0] if operation in (*_PRODUCTS, "/", "Int.div") else None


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
            if bits > WIDEST_MODULUS:
                within = conjoin([at_most(ZERO, other), at_most(other, mask)])
                return implies(within, equal(result, other))
            return implies(at_most(ZERO, other), equal(result, modulo(other, number(bits + 1))))
    return TRUE
