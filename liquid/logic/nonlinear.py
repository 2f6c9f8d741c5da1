"""Linear facts about `*`, `/` and `mod` of two variables, which the solver leaves uninterpreted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from liquid.logic.terms import (
    NONLINEAR,
    ONE,
    TRUE,
    ZERO,
    Substitution,
    Term,
    add,
    at_most,
    conjoin,
    disjoin,
    equal,
    implies,
    less,
    multiply,
    number,
    substitute,
    subterms,
    subtract,
)

MAX_PRODUCTS = 6
_MENTION = re.compile("|".join(NONLINEAR))
_QUADRANTS = ((1, 1), (1, -1), (-1, 1), (-1, -1))  # the signs of two operands
_SCALES = (2**10, 2**20, 2**31 - 1)  # enough to show that a product of bounded numbers fits


def nonlinear_terms(formula: Term) -> list[Term]:
    if not _MENTION.search(formula.text):
        return []
    return list({each: None for each in subterms(formula) if each.op in NONLINEAR})


def instances(terms: Iterable[Term], actuals: Substitution) -> list[Term]:
    return list(
        {each: None for term in terms for each in nonlinear_terms(substitute(term, actuals))}
    )


def lemmas(term: Term, earlier: Sequence[Term]) -> Term:
    """The linear facts of a non-linear term, and how it compares with the latest products."""
    products = [each for each in earlier if each.op == term.op == "product"][-MAX_PRODUCTS:]
    return conjoin([linear_facts(term), *[_monotonicity(term, other) for other in products]])


def linear_facts(term: Term) -> Term:
    match term.op:
        case "product":
            return _product(term, *term.args)
        case "quotient":
            return _quotient(term, *term.args)
        case "modulo":
            return _modulo(term, *term.args)
    return TRUE


def _monotonicity(first: Term, second: Term) -> Term:
    """Of two products with a common factor w: if x < y and 0 <= w, then x * w + w <= y * w."""
    facts = []
    for w, x in first.args, first.args[::-1]:
        for u, y in second.args, second.args[::-1]:
            common = equal(w, u)
            same = conjoin([common, at_most(ZERO, w)])
            facts += [
                implies(conjoin([same, less(x, y)]), at_most(add(first, w), second)),
                implies(conjoin([same, less(y, x)]), at_most(add(second, w), first)),
                implies(conjoin([common, equal(x, y)]), equal(first, second)),
                implies(conjoin([common, equal(add(x, ONE), y)]), equal(add(first, w), second)),
                implies(conjoin([common, equal(add(y, ONE), x)]), equal(add(second, w), first)),
            ]
    return conjoin(facts)


def _signed(term: Term, sign: int) -> Term:
    return multiply(number(sign), term)


def _product(product: Term, x: Term, y: Term) -> Term:
    facts = [
        equal(equal(product, ZERO), disjoin([equal(x, ZERO), equal(y, ZERO)])),
        implies(equal(x, ONE), equal(product, y)),
        implies(equal(y, ONE), equal(product, x)),
    ]
    for x_sign, y_sign in _QUADRANTS:  # |x| + |y| - 1 <= |x * y|, since (|x| - 1) * (|y| - 1) >= 0
        a, b = _signed(x, x_sign), _signed(y, y_sign)
        size = _signed(product, x_sign * y_sign)
        least = at_most(subtract(add(a, b), ONE), size)
        most = [
            implies(at_most(one, number(limit)), at_most(size, multiply(number(limit), other)))
            for limit in _SCALES
            for one, other in ((a, b), (b, a))
        ]
        facts.append(implies(conjoin([less(ZERO, a), less(ZERO, b)]), conjoin([least, *most])))
    return conjoin(facts)


def _quotient(quotient: Term, x: Term, y: Term) -> Term:
    facts = []
    for x_sign, y_sign in _QUADRANTS:
        a, b, q = _signed(x, x_sign), _signed(y, y_sign), _signed(quotient, x_sign * y_sign)
        magnitudes = [
            at_most(ZERO, q),
            equal(less(a, b), equal(q, ZERO)),
            implies(equal(b, ONE), equal(q, a)),
            implies(less(ONE, b), at_most(add(q, q), a)),
        ]
        facts.append(implies(conjoin([at_most(ZERO, a), less(ZERO, b)]), conjoin(magnitudes)))
    return conjoin(facts)


def _modulo(rest: Term, x: Term, y: Term) -> Term:
    facts = []
    for x_sign, y_sign in _QUADRANTS:  # the result has the sign of x
        a, b, r = _signed(x, x_sign), _signed(y, y_sign), _signed(rest, x_sign)
        magnitudes = [
            at_most(ZERO, r),
            less(r, b),
            implies(less(a, b), equal(r, a)),
            implies(at_most(b, a), at_most(r, subtract(a, b))),
            implies(conjoin([at_most(b, a), less(a, add(b, b))]), equal(r, subtract(a, b))),
        ]
        facts.append(implies(conjoin([at_most(ZERO, a), less(ZERO, b)]), conjoin(magnitudes)))
    return conjoin(facts)
