"""The affine equations and congruences that hold at every point seen so far (Karr; Granger).

They are candidates that need no qualifier: each counter-model leaves fewer of them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import gcd

from liquid.logic.terms import ZERO, Term, Var, add, compare, equal, modulo, number

MODULUS = 24  # only its divisors are stated: larger ones are mostly accidents, and slow Z3 down

_Equation = tuple[dict[Term, int], int]  # a weighted sum, and what it equals


class Hull:
    def __init__(self, own: Sequence[Term], others: Sequence[Term]) -> None:
        self._terms = [*others[::-1], *own[::-1]]  # the earlier, the sooner it is taken to be free
        self._first: dict[Term, int] | None = None
        self._equations: list[_Equation] = []
        self._strides: dict[Term, int] = {}
        self._formulas: list[Term] = []

    def strongest(self) -> list[Term]:
        return self._formulas

    def probes(self) -> list[Term]:
        return self._terms

    def refute(self, model: Mapping[Term, int]) -> None:
        self._equations = list(self._equations)  # a copy of the hull shares them
        if self._first is None:
            self._first = {term: model[term] for term in self._terms}
            self._equations = [({term: 1}, value) for term, value in self._first.items()]
            self._strides = dict.fromkeys(self._terms, MODULUS)
        errors = [
            sum([c * model[t] for t, c in weights.items()]) - k for weights, k in self._equations
        ]
        broken = next((index for index, error in enumerate(errors) if error), None)
        if broken is not None:  # the combinations with it in which the errors cancel still hold
            pivot, scale = self._equations.pop(broken), errors.pop(broken)
            pairs = zip(self._equations, errors, strict=True)
            self._equations = [
                _combine(e, scale, pivot, -error) if error else e for e, error in pairs
            ]
        self._strides = {t: gcd(n, model[t] - self._first[t]) for t, n in self._strides.items()}
        self._formulas = [compare("=", weights.items(), k) for weights, k in self._equations]
        constant = {next(iter(weights)) for weights, _ in self._equations if len(weights) == 1}
        for term, stride in self._strides.items():
            if stride > 1 and term not in constant and isinstance(term, Var):
                shifted = add(term, number(-self._first[term] % stride))
                self._formulas.append(equal(modulo(shifted, number(stride)), ZERO))


def _combine(first: _Equation, a: int, second: _Equation, b: int) -> _Equation:
    weights = {t: a * first[0].get(t, 0) + b * second[0].get(t, 0) for t in first[0] | second[0]}
    value = a * first[1] + b * second[1]
    factor = gcd(value, *weights.values())
    return {term: weight // factor for term, weight in weights.items() if weight}, value // factor
