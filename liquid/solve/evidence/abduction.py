"""What would have to be known of some variables, for a claim to follow.

Each way for the claim to fail is read off a model, projected onto those variables, and ruled out.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from liquid.logic.horn import Context
from liquid.logic.projection import project, solve_equations
from liquid.logic.terms import (
    ZERO,
    Linear,
    Term,
    Var,
    at_most,
    conjoin,
    conjuncts,
    constant_value,
    disjoin,
    in_order,
    less,
    multiply,
    negate,
    subtract,
)
from liquid.solve.evidence.inquiry import Inquiry

MAX_WAYS = 10


def abduce(
    inquiry: Inquiry, context: Context, claim: Term, kept: Set[Var], given: Sequence[Term] = ()
) -> list[Term] | None:
    """Disjunctions over the kept variables that make the claim follow, or None if none are found.

    They leave out what is `given`, which the context must imply.
    """
    steps = [*context.ancestry()][::-1]
    facts = [each for step in steps for each in conjuncts(inquiry.resolved(step))]
    facts = [f for f in (*facts, negate(claim)) if not any(v.is_set for v in f.variables)]
    given = [*given, *[each.bounds for each in in_order(kept)]]
    found: list[Term] = []
    for _ in range(MAX_WAYS):
        failing = inquiry.assuming([*facts, *found])
        with inquiry.model(failing) as fails:
            way = _Way(inquiry, kept).through(facts) if fails else None
        if way is None:
            return inquiry.irredundant(found, given)
        way = [_one_sided(each, [*given, *way], inquiry) for each in way]
        way = inquiry.irredundant(sorted(way, key=lambda each: len(each.text)), [*given, *found])
        if not way:
            return None
        found.append(disjoin([negate(each) for each in way]))
    return None


def _sides(literal: Term) -> list[Term]:
    """The two strict bounds of a disequation."""
    if literal.op != "not" or not isinstance(equation := literal.args[0], Linear):
        return []
    parts, constant = list(equation.parts), equation.constant
    return [Linear("<=", parts, constant - 1), negate(Linear("<=", parts, constant))]


def _one_sided(literal: Term, known: Sequence[Term], inquiry: Inquiry) -> Term:
    bounds = [each for each in known if each.op == "<=" and len(each.args) > 1]
    sides = [each for each in _sides(literal) if inquiry.follows([*bounds, literal], each)]
    return sides[0] if sides else literal


class _Way:
    """The literals by which the current model satisfies some formulas."""

    def __init__(self, inquiry: Inquiry, kept: Set[Var]) -> None:
        self._inquiry = inquiry
        self._kept = kept
        self._literals: list[Term] = []
        self._stand_ins: dict[Term, Term] = {}

    def through(self, formulas: Sequence[Term]) -> list[Term]:
        for formula in formulas:
            self._satisfy(formula)
        solved, self._literals = solve_equations(self._literals, self._kept), []
        linear = [self._linear(each) for each in solved]
        return project([*linear, *self._literals], self._kept)

    def _holds(self, formula: Term) -> bool:
        return self._inquiry.value(formula) == 0

    def _settle(self, formula: Term) -> bool:
        holds = self._holds(formula)
        self._satisfy(formula if holds else negate(formula))
        return holds

    def _satisfy(self, formula: Term) -> None:
        atom = formula.args[0] if formula.op == "not" else formula
        if formula.op == "and":
            for each in formula.args:
                self._satisfy(each)
        elif formula.op == "or":
            self._satisfy(next(filter(self._holds, formula.args)))
        elif atom.op == "iff":
            for each in atom.args:
                self._settle(each)
        elif atom.op == "ite":
            self._settle(atom.args[1 if self._settle(atom.args[0]) else 2])
        elif not atom.variables <= self._kept and (sides := _sides(formula)):
            self._satisfy(disjoin(sides))
        else:
            self._literals += conjuncts(self._chosen(formula))

    def _chosen(self, term: Term) -> Term:
        if term.op == "ite":
            return self._chosen(term.args[1 if self._settle(term.args[0]) else 2])
        return term.with_args([self._chosen(each) for each in term.args]) if term.args else term

    def _linear(self, term: Term) -> Term:
        """Replaces a division of variables that are not kept by a variable with linear bounds."""
        if term.variables <= self._kept or not term.args:
            return term
        args = [self._linear(each) for each in term.args]
        if term.op not in ("quot", "remainder", "modulo"):
            return term.with_args(args)
        if term not in self._stand_ins:
            self._stand_ins[term] = result = self._inquiry.solver.system.variables.fresh()
            (x, y), (natural, positive) = args, _signs(*term.args)
            exact = term.op == "quot" and constant_value(y)
            rest = subtract(x, multiply(y, result)) if exact else result
            size = y if self._holds(positive) else subtract(ZERO, y)
            if not self._holds(natural):
                self._literals.append(less(x, ZERO))
                rest = subtract(ZERO, rest)
            else:
                self._literals.append(at_most(ZERO, x))
            if self._inquiry.value(term.args[1]):
                self._literals += conjuncts(conjoin([at_most(ZERO, rest), less(rest, size)]))
        return self._stand_ins[term]


def _signs(dividend: Term, divisor: Term) -> tuple[Term, Term]:
    return at_most(ZERO, dividend), less(ZERO, divisor)
