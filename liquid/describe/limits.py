"""Formulas as text, with `max_int` and OCaml's other limits by name instead of in digits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import product

from liquid.logic.notation import fuse_equalities, show
from liquid.logic.terms import Linear, Term, Var, conjoin, constant_value, divide, number
from liquid.refine.encoding import LIMITS

FARTHEST = 1 << 16  # from a limit, for a constant that is shown as an offset from it
DIVISORS = (1, 2, 4, 8)  # `2 * n <= max_int` is held as `n <= max_int / 2`
# They stand for the limits while a formula is printed. Being the oldest, they go on the right.
_NAMES = {Var(-index, False, None, None): name for index, name in enumerate(LIMITS, 1)}


def is_huge(term: Term) -> bool:
    """Whether its constant is of the size of a limit."""
    return isinstance(term, Linear) and abs(term.constant) >> 48 > 0


def formula(facts: Iterable[Term], names: Mapping[Var, str]) -> str:
    """Shows the facts' conjunction, or one term. A limit whose name is shadowed stays in digits."""
    limits = {limit: name for limit, name in _NAMES.items() if name not in names.values()}

    def named(term: Term) -> Term:
        args = [named(each) for each in term.args]
        if not isinstance(term, Linear):
            return term if args == [*term.args] else Term(term.op, tuple(args), term.is_bool)
        parts = [*zip(args, term.coefficients, strict=True)]
        # `min_int < x` is held as `-x <= max_int`, so the sign of the variable is tried first.
        signs = (-1, 1) if term.is_bool and parts[0][1] < 0 else (1, -1)
        for divisor, sign, limit in product(DIVISORS, signs, limits) if is_huge(term) else ():
            value = divide(number(sign * LIMITS[limits[limit]]), number(divisor))
            if abs(offset := term.constant - (constant_value(value) or 0)) <= FARTHEST:
                parts.append((divide(limit, number(divisor)), -sign if term.is_bool else sign))
                return Linear(term.op, parts, offset)
        return Linear(term.op, parts, term.constant)

    return show(named(conjoin(fuse_equalities([*facts]))), {**names, **limits}.__getitem__)
