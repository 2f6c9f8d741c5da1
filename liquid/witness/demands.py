"""What a formula demands of the integers in an input, as one term.

A run takes one way through a formula, which tells the solver of one comparison at a time. This
takes all ways, so that one query can put every key in order and every cached height right.
"""

from __future__ import annotations

from liquid.logic import terms
from liquid.logic.terms import Term
from liquid.syntax.formulas import Formula
from liquid.witness.formulas import Evaluator, Names
from liquid.witness.machine import term_of
from liquid.witness.values import MAX_INT, MIN_INT, Symbolic, Value, symbolic

LONGEST_TERM = 200  # characters; a longer one gets a name, since `max` doubles its operands


class Demand(Evaluator):
    """Evaluates a formula symbolically. A truth value that depends on the inputs is a term, and of
    an integer that does, only the term is meaningful."""

    def term(self, formula: Formula, names: Names) -> Term:
        return _term(self.value(formula, names))

    def connect(self, operator: str, left: Value, right: Formula, names: Names) -> Value:
        if not isinstance(left, Term):
            return super().connect(operator, left, right, names)
        both = [terms.negate(left) if operator == "=>" else left, self.term(right, names)]
        return _truth(terms.conjoin(both) if operator == "&&" else terms.disjoin(both))

    def negate(self, operand: Value) -> Value:
        return _truth(terms.negate(_term(operand)))

    def choose(self, condition: Value, then: Value, otherwise: Value) -> Value:
        if not isinstance(condition, Term) or not isinstance(then, int | Term):
            return super().choose(condition, then, otherwise)
        term = terms.choose(condition, _term(then), _term(otherwise))
        return _truth(term) if isinstance(then, bool | Term) else self.symbolic(then, term)

    def relate(self, operator: str, x: Value, y: Value, place: Formula) -> Value:
        if type(x) is int is type(y) or not isinstance(x, int | Term):
            return super().relate(operator, x, y, place)
        return _truth(terms.relate(operator, _term(x), _term(y)))

    def on_sets(self, function: str, x: Value, y: Value) -> Value:
        """Gives a fresh variable for a claim about sets, which only a run can decide."""
        result = super().on_sets(function, x, y)
        if type(result) is bool and any(type(each) is Symbolic for each in (x | y).values()):
            return terms.less(terms.ZERO, self._fresh())
        return result

    def symbolic(self, value: int, term: Term) -> int:
        if len(term.text) > LONGEST_TERM:
            name = self._fresh()
            self._m.met.append(terms.equal(name, term))
            term = name
        return symbolic(value, term)

    def _fresh(self) -> Term:
        m = self._m
        assert m.choices.symbols
        m.auxiliaries += 1
        return m.choices.symbols.variable(f"auxiliary.{m.auxiliaries}", MIN_INT, MAX_INT)


def _term(value: Value) -> Term:
    if isinstance(value, Term):
        return value
    return terms.truth(value) if isinstance(value, bool) else term_of(value)


def _truth(term: Term) -> Value:
    return term is terms.TRUE if term is terms.TRUE or term is terms.FALSE else term
