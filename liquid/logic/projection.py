"""Removing variables from a conjunction of literals, by equations and by Fourier and Motzkin.

The result is implied by the literals. It is weaker than their exact projection where the arithmetic
is not linear, or would grow too large.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from liquid.logic.qualifiers import inequalities
from liquid.logic.terms import TRUE, Linear, Term, Var, compare, in_order, isolate, substitute

MAX_PAIRS = 64


def solve_equations(literals: Sequence[Term], kept: Set[Var]) -> list[Term]:
    """Substitutes away each variable that is not kept and that an equation defines."""
    rest = list(literals)
    for index in range(len(rest)):
        if found := isolate(rest[index], in_order(rest[index].variables - kept)[::-1]):
            rest = [substitute(each, dict([found])) for each in rest]
    return [each for each in dict.fromkeys(rest) if each is not TRUE]


def project(literals: Sequence[Term], kept: Set[Var]) -> list[Term]:
    bounds = [
        bound
        for each in literals
        for bound in ([each] if each.variables <= kept else inequalities(each))
        if bound.variables <= kept or _is_bound(bound, kept)
    ]
    for variable in in_order(frozenset().union(*[each.variables for each in bounds]) - kept)[::-1]:
        own = [each for each in bounds if isinstance(each, Linear) and variable in each.args]
        weights = {each: dict(each.parts)[variable] for each in own}
        pairs = [(a, b) for a in own if weights[a] > 0 for b in own if weights[b] < 0]
        sums = [_sum(a, -weights[b], b, weights[a]) for a, b in pairs[:MAX_PAIRS]]
        bounds = list(dict.fromkeys([*[each for each in bounds if each not in weights], *sums]))
    return [each for each in bounds if each is not TRUE]


def _is_bound(literal: Term, kept: Set[Var]) -> bool:
    plain = all(isinstance(atom, Var) or atom.variables <= kept for atom in literal.args)
    return literal.op == "<=" and plain


def _sum(first: Linear, m: int, second: Linear, n: int) -> Term:
    parts = [(atom, k * c) for bound, k in ((first, m), (second, n)) for atom, c in bound.parts]
    return compare("<=", parts, m * first.constant + n * second.constant)
