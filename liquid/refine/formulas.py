"""From the formulas that people write to terms."""

from __future__ import annotations

from collections.abc import Callable

from liquid.diagnostics import InputError
from liquid.logic import terms
from liquid.logic.terms import ZERO, Term
from liquid.ml.types import TypeVar
from liquid.refine.measures import has_constructor, measure_named
from liquid.refine.types import Cell, Data, Recursive, Scalar, Tuple, Value
from liquid.source import readable
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula

Sort = str | TypeVar  # "int", "bool", or a type variable, whose values can only be compared

_ARITHMETIC = {
    "+": terms.add,
    "-": terms.subtract,
    "*": terms.multiply,
    "/": terms.divide,
    "mod": terms.modulo,
}
_CONNECTIVES: dict[str, Callable[[Term, Term], Term]] = {
    "&&": lambda left, right: terms.conjoin([left, right]),
    "||": lambda left, right: terms.disjoin([left, right]),
    "=>": terms.implies,
    "<=>": terms.equal,
}


class Translator:
    """Subclasses say what the names mean."""

    def term(self, formula: Formula, sort: Sort) -> Term:
        actual = self.sort_of(formula)
        if actual is not None and actual != sort:
            raise error(formula, f"is {_article(actual)}, but {_article(sort)} is needed here")
        match formula:
            case syntax.Literal(value):
                return terms.truth(value) if isinstance(value, bool) else terms.number(value)
            case syntax.Unary("not", operand):
                return terms.negate(self.term(operand, sort))
            case syntax.Unary("-", operand):
                return terms.subtract(ZERO, self.term(operand, sort))
            case syntax.Unary(_, operand):
                return self.term(operand, sort)
            case syntax.Binary((operator,), left, right):
                combine = _ARITHMETIC.get(operator) or _CONNECTIVES.get(operator)
                if combine:
                    return combine(self.term(left, sort), self.term(right, sort))
                operands = self.sort_of(left) or self.sort_of(right) or self.default_sort()
                return terms.relate(operator, self.term(left, operands), self.term(right, operands))
            case syntax.Conditional(condition, then, otherwise):
                branches = self.term(then, sort), self.term(otherwise, sort)
                return terms.choose(self.term(condition, "bool"), *branches)
            case syntax.Call("min" | "max" as function, (left, right)):
                x, y = self.term(left, sort), self.term(right, sort)
                return terms.choose(terms.at_most(x, y), *((x, y) if function == "min" else (y, x)))
            case syntax.Call("abs", (operand,)):
                x = self.term(operand, sort)
                return terms.choose(terms.at_most(ZERO, x), x, terms.subtract(ZERO, x))
            case syntax.Call(function, (operand,)) if function.startswith("is_"):
                return self.is_constructor(operand, function.removeprefix("is_"), formula)
            case syntax.Call(function, (operand,)) if function not in ("fst", "snd"):
                return self.measure(operand, function, formula)
        return self.scalar(formula, sort)

    def sort_of(self, formula: Formula) -> Sort | None:
        match formula:
            case syntax.Literal(value):
                return "bool" if isinstance(value, bool) else "int"
            case syntax.Unary(operator):
                return "int" if operator == "-" else "bool"
            case syntax.Binary(operators):
                return "int" if operators[0] in _ARITHMETIC else "bool"
            case syntax.Conditional(_, then, otherwise):
                return self.sort_of(then) or self.sort_of(otherwise)
            case syntax.Call(function) if function not in ("fst", "snd"):
                return "bool" if function.startswith("is_") else "int"
        return self.sort_of_scalar(formula)

    def default_sort(self) -> Sort:
        return "int"

    def sort_of_scalar(self, formula: Formula) -> Sort | None:
        raise NotImplementedError

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        raise NotImplementedError

    def measure(self, operand: Formula, function: str, whole: Formula) -> Term:
        raise NotImplementedError

    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term:
        raise NotImplementedError


class Refinement(Translator):
    """The predicate of a refinement type, whose names are values."""

    def __init__(self, lookup: Callable[[str], Value | None]) -> None:
        self._lookup = lookup

    def sort_of_scalar(self, formula: Formula) -> Sort:
        value = self._scalar(formula)
        return value.generic or ("bool" if value.term.is_bool else "int")

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        return self._scalar(formula).term

    def measure(self, operand: Formula, function: str, whole: Formula) -> Term:
        measure = measure_named(function)
        if measure is None:
            raise InputError(f"`{function}` is not a measure", whole.span)
        value = self._value(operand)
        if not isinstance(value, Data | Recursive) or measure not in value.measures:
            raise error(operand, f"has no `{measure}`")
        return value.measures[measure]

    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term:
        value = self._value(operand)
        if isinstance(value, Data | Recursive):
            for constructor in value.decl.constructors or ():
                if constructor.name == name:
                    return has_constructor(value.measures, constructor)
        raise error(operand, f"has no constructor `{name}`")

    def _scalar(self, formula: Formula) -> Scalar:
        value = self._value(formula)
        if not isinstance(value, Scalar):
            raise error(formula, "is not an integer, a character, a boolean or of a variable type")
        return value

    def _value(self, formula: Formula) -> Value:
        match formula:
            case syntax.Name(name):
                value = self._lookup(name)
                if value is None:
                    raise error(formula, "is not a parameter or a variable in scope")
                return value
            case syntax.Projection(record, field):
                whole = self._value(record)
                if not isinstance(whole, Tuple) or field not in whole.fields:
                    raise error(record, f"has no field `{field}` that a refinement can mention")
                value = whole.items[whole.fields.index(field)]
                if isinstance(value, Cell):
                    raise error(formula, "is mutable, so a refinement cannot mention it")
                return value
            case syntax.Call("fst" | "snd" as function, (pair,)):
                whole = self._value(pair)
                if not isinstance(whole, Tuple) or whole.fields or len(whole.items) != 2:
                    raise error(pair, "is not a pair")
                return whole.items[function == "snd"]
            case syntax.Call(function):
                raise InputError(f"`{function}` cannot be applied so in a refinement", formula.span)
        raise error(formula, "cannot stand here: a refinement needs a variable")


def error(formula: Formula, complaint: str) -> InputError:
    return InputError(f"`{readable(formula.span.text)}` {complaint}", formula.span)


def _article(sort: Sort) -> str:
    names = {"int": "an integer", "bool": "a boolean"}
    return names[sort] if isinstance(sort, str) else "a value of a variable type"
