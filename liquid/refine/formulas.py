"""From the formulas that people write to terms."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from liquid.base.diagnostics import InputError
from liquid.base.source import readable
from liquid.logic import sets, terms
from liquid.logic.qualifiers import ELEMENT
from liquid.logic.terms import ZERO, Term, number
from liquid.refine.data.measures import has_constructor, measure_named
from liquid.refine.data.tracked import TrackedMeasures
from liquid.refine.encoding import LIMITS
from liquid.refine.types import Cell, Data, Recursive, Scalar, Tuple, Value
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.typed.types import TypeVar

Sort = str | TypeVar  # "int", "bool", "set", or a type variable, whose values can only be compared
ANY_ELEMENT = "element"  # what a set holds: an integer, or a value of any variable type

# The sorts of their operands, and then of their results.
_SET_FUNCTIONS = {
    "singleton": (ANY_ELEMENT, "set"),
    **dict.fromkeys(("union", "inter", "diff"), ("set", "set", "set")),
    "mem": (ANY_ELEMENT, "set", "bool"),
    "subset": ("set", "set", "bool"),
}
Lookup = Callable[[str], Value | None]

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


class Translator(Protocol):
    """Translates the operators. Subclasses say what the names mean."""

    default_sort: Sort = "int"  # of the operands of a comparison, if neither has one

    def sort_of_scalar(self, formula: Formula) -> Sort | None: ...
    def scalar(self, formula: Formula, sort: Sort) -> Term: ...
    def sort_of_measure(self, operand: Formula, function: str, whole: Formula) -> Sort | None: ...
    def measure(self, operand: Formula, function: str, whole: Formula, sort: Sort) -> Term: ...
    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term: ...

    def term(self, formula: Formula, sort: Sort) -> Term:
        if sort == "set" and _is_empty_set(formula):
            return sets.EMPTY
        actual = self.sort_of(formula)
        if sort == ANY_ELEMENT and actual not in ("bool", "set"):
            sort = actual or self.default_sort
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
                operands = self._common_sort(left, right) or self.default_sort
                if operands == "set" and operator not in ("=", "<>"):
                    raise error(formula, "orders sets: say `subset a b`")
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
            case syntax.Call(name, args) if len(args) + 1 == len(_SET_FUNCTIONS.get(name, ())):
                return sets.OPERATIONS[name](*map(self.term, args, _SET_FUNCTIONS[name]))
            case syntax.Call(function, (operand,)) if _tests_constructor(function):
                return self.is_constructor(operand, function.removeprefix("is_"), formula)
            case syntax.Call(function, (operand,)) if function not in ("fst", "snd"):
                return self.measure(operand, function, formula, sort)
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
                return self._common_sort(then, otherwise)
            case syntax.Call(function) if function in _SET_FUNCTIONS:
                return _SET_FUNCTIONS[function][-1]
            case syntax.Call(function) if _tests_constructor(function):
                return "bool"
            case syntax.Call("min" | "max", (left, right)):
                sort = self.sort_of(left) or self.sort_of(right)
                return "int" if sort in ("bool", "set") else sort
            case syntax.Call(function, (operand,)) if function not in ("fst", "snd", "abs"):
                return self.sort_of_measure(operand, function, formula)
            case syntax.Call(function) if function not in ("fst", "snd"):
                return "int"
        return self.sort_of_scalar(formula)

    def _common_sort(self, left: Formula, right: Formula) -> Sort | None:
        first, second = (right, left) if _is_empty_set(left) else (left, right)
        return self.sort_of(first) or self.sort_of(second)


class Refinement(Translator):
    """A refinement type's predicate, whose names are values. The library's has no `measures`."""

    def __init__(self, lookup: Lookup, measures: TrackedMeasures | None) -> None:
        self._lookup = lookup
        self._measures = measures
        self.measured: list[tuple[Data | Recursive, str, Formula]] = []

    def sort_of_scalar(self, formula: Formula) -> Sort | None:
        value = self._scalar(formula)
        return value.generic or _sort(value.term)

    def scalar(self, formula: Formula, sort: Sort) -> Term:
        return self._scalar(formula).term

    def sort_of_measure(self, operand: Formula, function: str, whole: Formula) -> Sort | None:
        value, measure = self._measure(operand, function, whole)
        return None if measure[0] == ELEMENT else _sort(value.measures[measure])

    def measure(self, operand: Formula, function: str, whole: Formula, sort: Sort) -> Term:
        value, measure = self._measure(operand, function, whole)
        self.measured.append((value, measure, whole))
        return coerced(value.measures[measure], sort, whole)

    def _measure(
        self, operand: Formula, function: str, whole: Formula
    ) -> tuple[Data | Recursive, str]:
        measures, built_in = self._measures, measure_named(function)
        if not (measures.meanings(function) if measures else built_in):
            raise InputError(measures.complaint(function) if measures else function, whole.span)
        value = self._value(operand)
        if isinstance(value, Data | Recursive):
            measure = measures.named(function, value.decl) if measures else built_in
            if measure and measure in value.measures:
                return value, measure
        raise self.misfit(operand, value, f"has no `{built_in or function}`")

    def misfit(self, formula: Formula, value: Value, complaint: str) -> InputError:
        return error(formula, complaint)

    def is_constructor(self, operand: Formula, name: str, whole: Formula) -> Term:
        value = self._value(operand)
        if isinstance(value, Data | Recursive):
            own = self._measures.named(f"is_{name}", value.decl) if self._measures else None
            if own:  # the program's measure of that name hides the test
                if not value.measures[own].is_bool:
                    raise error(whole, "is named like a constructor's test, but is not a boolean")
                return self.measure(operand, f"is_{name}", whole, "bool")
            for constructor in value.decl.constructors or ():
                if constructor.name == name:
                    return has_constructor(value.measures, constructor)
        raise self.misfit(operand, value, f"has no constructor `{name}`")

    def _scalar(self, formula: Formula) -> Scalar:
        value = self._value(formula)
        if not isinstance(value, Scalar):
            raise error(formula, "is not an integer, a character, a boolean or of a variable type")
        return value

    def _value(self, formula: Formula) -> Value:
        match formula:
            case syntax.Name(name):
                value = self._lookup(name)
                if value is None and name in LIMITS:
                    return Scalar(number(LIMITS[name]))
                if value is None:
                    raise error(formula, "is not a parameter or a variable in scope")
                return value
            case syntax.Projection(record, field):
                whole = self._value(record)
                if not isinstance(whole, Tuple) or field not in whole.fields:
                    complaint = f"has no field `{field}` that a refinement can mention"
                    raise self.misfit(record, whole, complaint)
                value = whole.items[whole.fields.index(field)]
                if isinstance(value, Cell):
                    raise error(formula, "is mutable, so a refinement cannot mention it")
                return value
            case syntax.Call("fst" | "snd" as function, (pair,)):
                whole = self._value(pair)
                if not isinstance(whole, Tuple) or whole.fields or len(whole.items) != 2:
                    raise self.misfit(pair, whole, "is not a pair")
                return whole.items[function == "snd"]
            case syntax.Call(function):
                raise InputError(f"`{function}` cannot be applied so in a refinement", formula.span)
        raise error(formula, "cannot stand here: a refinement needs a variable")


def coerced(term: Term, sort: Sort, formula: Formula) -> Term:
    """The term at that sort. A boolean in a container is known as the integer 0 or 1."""
    if term.is_set != (sort == "set"):
        raise error(formula, f"is {_article(_sort(term))}, but {_article(sort)} is needed here")
    if sort == "bool" and not term.is_bool:
        return terms.negate(terms.equal(term, ZERO))
    return term if sort == "bool" else terms.as_integer(term)


def _sort(term: Term) -> str:
    return "bool" if term.is_bool else "set" if term.is_set else "int"


def _is_empty_set(formula: Formula) -> bool:
    return isinstance(formula, syntax.Name) and formula.name == "empty"


def _tests_constructor(function: str) -> bool:
    return function.startswith("is_") and function[3:4].isupper()


def error(formula: Formula, complaint: str) -> InputError:
    return InputError(f"`{readable(formula.span.text)}` {complaint}", formula.span)


def _article(sort: Sort) -> str:
    names = {"int": "an integer", "bool": "a boolean", "set": "a set", ANY_ELEMENT: "an element"}
    return names.get(sort if isinstance(sort, str) else "", "a value of a variable type")
