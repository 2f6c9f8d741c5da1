"""OCaml's 63-bit arithmetic. Where an operand is symbolic and the logic can, so is the result."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.logic import terms
from liquid.logic.terms import Linear, Term, Var
from liquid.witness.machine import Machine, term_of
from liquid.witness.notation import integer_text
from liquid.witness.values import MAX_INT, MIN_INT, Abandon, Symbolic, symbolic

MODULUS = 1 << 63
WIDEST_EXACT = 4_096  # bits
LONGEST_TERM = 500  # characters
WRAPS = ("wrap-once", "wrap")
_LOW, _HIGH = terms.numeral(MIN_INT), terms.numeral(MAX_INT)
DEFINITIONS = (
    f"(define-fun wrap-once ((x Int)) Int"
    f" (ite (> x {_HIGH}) (- x {MODULUS}) (ite (< x {_LOW}) (+ x {MODULUS}) x)))"
    f"(define-fun wrap ((x Int)) Int (+ (mod (- x {_LOW}) {MODULUS}) {_LOW}))"
)


def wrap(value: int) -> int:
    return (value - MIN_INT) % MODULUS + MIN_INT


def add(m: Machine, x: int, y: int) -> int:
    result = x + y
    if type(x) is int is type(y) and MIN_INT <= result <= MAX_INT:
        return result
    return _sum(m, _fitted(m, result, x, "+", y), ((x, 1), (y, 1)))


def subtract(m: Machine, x: int, y: int) -> int:
    result = x - y
    if type(x) is int is type(y) and MIN_INT <= result <= MAX_INT:
        return result
    return _sum(m, _fitted(m, result, x, "-", y), ((x, 1), (y, -1)))


def multiply(m: Machine, x: int, y: int) -> int:
    result = _fitted(m, x * y, x, "*", y)
    if type(x) is not Symbolic or (type(y) is Symbolic and abs(x) > abs(y) == 0):
        x, y = y, x
    return _sum(m, result, ((x, fixed(m, y)),)) if type(x) is Symbolic else result


def divide(m: Machine, x: int, y: int) -> int:
    check_divisor(m, y)
    result = _fitted(m, quotient(x, y), x, "/", y)
    if type(x) is Symbolic and m.tracing and y > 0:
        return derived(result, terms.divide(x.term, terms.number(fixed(m, y))))
    return result


def remainder(m: Machine, x: int, y: int) -> int:
    check_divisor(m, y)
    result = x - y * quotient(x, y)
    if type(x) is Symbolic and m.tracing:
        return derived(result, terms.modulo(x.term, terms.number(abs(fixed(m, y)))))
    return result


def quotient(x: int, y: int) -> int:
    return x // y if (x < 0) == (y < 0) else -(-x // y)


def absolute(m: Machine, x: int) -> int:
    m.branch(">=", x, 0, x >= 0, m.site)
    return x if x >= 0 else subtract(m, 0, x)


def shift_left(m: Machine, x: int, count: int) -> int:
    count = _shift(count)
    return _sum(m, _fitted(m, x << count, x, "lsl", count), ((x, 1 << count),))


def shift_right(m: Machine, x: int, count: int) -> int:
    count = _shift(count)
    return _floored(m, x >> count, "div", x, 1 << count)


def shift_right_logical(m: Machine, x: int, count: int) -> int:
    m.branch(">=", x, 0, x >= 0, m.site)
    if x >= 0 or count == 0:
        return shift_right(m, x, count)
    return shift_right(m, _floored(m, x % MODULUS, "mod", x, MODULUS), count)


def bitwise_and(m: Machine, x: int, y: int) -> int:
    for value, mask in (x, y), (y, x):
        if type(value) is Symbolic and mask >= 0 and mask & (mask + 1) == 0:
            return _floored(m, x & y, "mod", value, fixed(m, mask) + 1)
    return x & y


def fixed(m: Machine, value: int) -> int:
    """Pins an operand to its concrete value in the path condition, so that terms stay linear."""
    m.branch("=", value, +value, True, m.site)
    return +value


def between(low: int, term: Term, high: int) -> Term:
    return terms.conjoin(
        [terms.at_most(terms.number(low), term), terms.at_most(term, terms.number(high))]
    )


def derived(value: int, term: Term) -> int:
    return symbolic(value, term) if term.variables and len(term.text) <= LONGEST_TERM else value


def check_divisor(m: Machine, divisor: int) -> None:
    if divisor == 0:
        m.reject("the divisor is 0", "", "Division_by_zero")
    if type(divisor) is Symbolic and m.tracing:
        m.claim(terms.relate("<>", divisor.term, terms.ZERO))


def _shift(count: int) -> int:
    if not 0 <= count <= 63:
        raise Abandon("OCaml does not specify this shift")
    return +count


def _floored(m: Machine, result: int, operator: str, x: int, modulus: int) -> int:
    if type(x) is not Symbolic or not m.tracing:
        return result
    return derived(result, Term(operator, (x.term, terms.number(modulus)), False))


def _fitted(m: Machine, exact: int, x: int, operator: str, y: int) -> int:
    if MIN_INT <= exact <= MAX_INT:
        return exact
    if m.wrapping is not None and m.site not in m.wrapping:
        m.insist(exact.bit_length() <= WIDEST_EXACT)
        return exact
    m.wrapped(f"{integer_text(x)} {operator} {integer_text(y, atomic=True)}", wrap(exact))
    return wrap(exact)


def _sum(m: Machine, result: int, parts: Sequence[tuple[int, int]]) -> int:
    if not m.tracing or not any(type(value) is Symbolic for value, _ in parts):
        return result
    # Sums are the same modulo 2^63 whether or not their operands have wrapped.
    operands = [(term_of(value), weight) for value, weight in parts]
    term = terms.weighted_sum([(t.args[0] if t.op in WRAPS else t, w) for t, w in operands])
    if m.models_wrap:
        low, high = _bounds(term)
        if low < MIN_INT or high > MAX_INT:
            near = low >= MIN_INT - MODULUS and high <= MAX_INT + MODULUS
            term = Term(WRAPS[not near], (term,), False)
    return derived(result, term)


def _bounds(term: Term) -> tuple[int, int]:
    if isinstance(term, Var) and term.low is not None and term.high is not None:
        return term.low, term.high
    if isinstance(term, Linear):
        low = high = term.constant
        for atom, weight in term.parts:
            ends = [weight * end for end in _bounds(atom)]
            low, high = low + min(ends), high + max(ends)
        return low, high
    if term.op in ("quot", "div", "remainder", "mod"):
        (low, high), divisor = _bounds(term.args[0]), terms.constant_value(term.args[1]) or 1
        if term.op in ("quot", "div"):
            return low // divisor, -(-high // divisor)
        return (0 if term.op == "mod" or low >= 0 else 1 - divisor), divisor - 1
    return MIN_INT, MAX_INT
