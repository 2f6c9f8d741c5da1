"""The values of symbolic evaluation, and the formulas that stand for the scalar ones."""

from __future__ import annotations

from liquid.base.record import Record
from liquid.base.source import Span
from liquid.core import tree as core
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.typed import types as ml
from liquid.typed.tree import Binder, External, Sort
from liquid.typed.types import Con, Constructor, Field, Type, TypeVar, representation


class Obstacle(Exception):
    """Why a function is not a measure."""


class Scalar(Record):
    formula: Formula
    sort: Sort


Step = tuple[Constructor, int] | Field | int  # to an argument, a field or a tuple's component


class Part(Record):
    """A proper part of the measure's argument, which alone has no `parent`."""

    parent: Part | None
    step: Step
    type: Type


class Built(Record):
    """A value whose constructor is known, or with None a tuple or a record."""

    constructor: Constructor | None
    items: tuple[Value, ...]


class Either(Record):
    condition: Formula
    then: Value
    otherwise: Value


class Closure(Record):
    function: core.Lambda | External
    scope: dict[Binder, Value]
    given: tuple[Value, ...] = ()


Value = Scalar | Part | Built | Either | Closure


def sort_of(type: Type) -> Sort | None:
    match representation(type):
        case TypeVar():
            return "element"
        case Con(decl) if decl in (ml.INT, ml.CHAR, ml.BOOL):
            return "bool" if decl is ml.BOOL else "int"
    return None


def constant(formula: Formula) -> int | None:
    return formula.value if isinstance(formula, syntax.Literal) else None


class Builder:
    """Makes formulas at one place in the source, and simplifies them as it does."""

    def __init__(self, span: Span) -> None:
        self.span = span

    def literal(self, value: int) -> Formula:
        return syntax.Literal(value, self.span)

    def call(self, function: str, *args: Formula) -> Formula:
        return syntax.Call(function, args, self.span)

    def binary(self, operator: str, left: Formula, right: Formula) -> Formula:
        x, y = constant(left), constant(right)
        if x is not None and y is not None and operator in ("+", "-", "*"):
            return self.literal(x + y if operator == "+" else x - y if operator == "-" else x * y)
        return syntax.Binary((operator,), left, right, self.span)

    def negate(self, operand: Formula) -> Formula:
        match operand:
            case syntax.Literal(value):
                return self.literal(not value)
            case syntax.Unary("not", inner):
                return inner
        return syntax.Unary("not", operand, self.span)

    def both(self, left: Formula, right: Formula) -> Formula:
        return self.choose(left, right, self.literal(False))

    def either(self, left: Formula, right: Formula) -> Formula:
        return self.choose(left, self.literal(True), right)

    def choose(self, condition: Formula, then: Formula, otherwise: Formula) -> Formula:
        known, yes, no = constant(condition), constant(then), constant(otherwise)
        if known is not None:
            return then if known else otherwise
        if then is otherwise or (yes is not None and yes == no):
            return then
        if isinstance(yes, bool) and isinstance(no, bool):
            return condition if yes else self.negate(condition)
        if isinstance(yes, bool):
            first = condition if yes else self.negate(condition)
            return self.binary("||" if yes else "&&", first, otherwise)
        if isinstance(no, bool):
            first = self.negate(condition) if no else condition
            return self.binary("||" if no else "&&", first, then)
        return syntax.Conditional(condition, then, otherwise, self.span)
