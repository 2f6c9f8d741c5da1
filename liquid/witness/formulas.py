"""The values of formulas and measures in a run. Their arithmetic is unbounded."""

from __future__ import annotations

from collections.abc import Hashable

from liquid.core.measures import Measures
from liquid.logic import terms
from liquid.refine.encoding import LIMITS
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.typed import tree as typed
from liquid.witness import integers
from liquid.witness.comparison import RELATIONS, relate
from liquid.witness.machine import Machine, term_of
from liquid.witness.values import (
    Abandon,
    CountedList,
    Data,
    Struct,
    Symbolic,
    Text,
    Value,
    Vector,
    elements,
)

Names = dict[str, Value]

INDEX = "#index"  # where `names` keeps the position of an array's element
SET_FUNCTIONS = {"singleton": 1, "union": 2, "inter": 2, "diff": 2, "mem": 2, "subset": 2}
CASE_STEPS = 3
_DEEPEST_MEASURE = 24  # on Python's stack


class _TooDeep(Exception):
    def __init__(self, measure: typed.Measure, value: Data) -> None:
        self.needed = measure, value


class Evaluator:
    """Evaluates formulas. It caches measures, so it must not outlive a write. A set is a dict
    from a key for each element to that element."""

    def __init__(self, m: Machine, measures: Measures) -> None:
        self._m = m
        self._measures = measures
        self._measured: dict[tuple[typed.Measure, Data], Value] = {}
        self._active: list[typed.Measure] = []

    def value(self, formula: Formula, names: Names) -> Value:
        match formula:
            case syntax.Name(name):
                if name in names:
                    return names[name]
                if name == "index" and INDEX in names:
                    return names[INDEX]
                if name == "empty":
                    return {}
                if name in LIMITS:
                    return LIMITS[name]
            case syntax.Literal(value):
                return value
            case syntax.Binary((operator,), left, right):
                x = self.value(left, names)
                if operator in ("&&", "||", "=>"):
                    return self.connect(operator, x, right, names)
                y = self.value(right, names)
                if type(x) is dict or type(y) is dict:
                    return self.on_sets(operator, _as_set(left, x), _as_set(right, y))
                if operator in RELATIONS or operator == "<=>":
                    return self.relate("=" if operator == "<=>" else operator, x, y, formula)
                return self._arithmetic(operator, x, y)
            case syntax.Call(function, args):
                return self._call(function, [self.value(arg, names) for arg in args], formula)
            case syntax.Unary("not", operand):
                return self.negate(self.value(operand, names))
            case syntax.Unary("-", operand):
                return self._arithmetic("-", 0, self.value(operand, names))
            case syntax.Unary(_, operand):
                return self.value(operand, names)
            case syntax.Conditional(condition, then, otherwise):
                test = self.value(condition, names)
                if type(test) is bool:
                    return self.value(then if test else otherwise, names)
                return self.choose(test, self.value(then, names), self.value(otherwise, names))
            case syntax.Projection(record, name):
                whole: Struct = self.value(record, names)
                return whole[[field.name for field in whole.decl.fields or ()].index(name)]
        raise Abandon("the interpreter cannot evaluate this refinement")

    # Truth values, which a subclass may leave open

    def connect(self, operator: str, left: Value, right: Formula, names: Names) -> Value:
        if bool(left) == (operator == "||"):
            return operator != "&&"
        return self.value(right, names)

    def negate(self, operand: Value) -> Value:
        return not operand

    def choose(self, condition: Value, then: Value, otherwise: Value) -> Value:
        return then if condition else otherwise

    def relate(self, operator: str, x: Value, y: Value, place: Formula) -> Value:
        derived = self._active and self._active[-1] not in self._measures.declared
        if derived and not isinstance(x, int) and not relate(self._m, "=", (x, y), (x, y), place):
            raise Abandon("of `nan`, a function may say something else than its measure does")
        return relate(self._m, operator, x, y, place)

    def on_sets(self, function: str, x: Value, y: Value) -> Value:
        self._m.spend((len(x) + len(y)) // 16)
        match function:
            case "union":
                return x | y
            case "inter" | "diff":
                return {key: x[key] for key in x if (key in y) == (function == "inter")}
            case "subset":
                return x.keys() <= y.keys()
            case "=" | "<>":
                return (x.keys() == y.keys()) == (function == "=")
        raise Abandon(f"`{function}` is not an operation on sets")

    # Functions

    def _call(self, function: str, args: list[Value], place: syntax.Call) -> Value:
        first, last, name = args[0], args[-1], function.rpartition(".")[2]
        if len(args) == 1 and (measure := self.measure_named(function, first)):
            return self._measure(measure, first)
        if function in ("min", "max"):
            smaller = self.relate("<=", first, last, place)
            return self.choose(smaller, *((first, last) if function == "min" else (last, first)))
        if function == "abs":
            negative = self.relate("<", first, 0, place)
            return self.choose(negative, self._arithmetic("-", 0, first), first)
        if function in ("fst", "snd"):
            return first[function == "snd"]
        if SET_FUNCTIONS.get(function) == len(args):
            if function == "singleton":
                return {_key(first): first}
            other = _as_set(place.args[1], last)
            if function == "mem":
                return self.on_sets("subset", {_key(first): first}, other)
            return self.on_sets(function, _as_set(place.args[0], first), other)
        if function.startswith("is_") and isinstance(first, Data):
            return first.shape.name == function.removeprefix("is_")
        if name == "tag" and isinstance(first, Data) and first.shape.owner:
            return first.shape.tag
        if name in ("len", "length") and isinstance(first, Vector):
            return first.length
        if name in ("len", "length") and first.shape.name in ("[]", "::"):
            return first.size if isinstance(first, CountedList) else len(list(elements(first)))
        if name in ("dim", "dim1", "dim2"):
            return first.dims[name == "dim2"]
        if name == "origin":
            return first.origin
        raise Abandon(f"the interpreter does not know the measure `{function}`")

    def measure_named(self, function: str, value: Value) -> typed.Measure | None:
        owner = value.shape.owner if isinstance(value, Data) else None
        return self._measures.named(function, owner) if owner else None

    def _measure(self, measure: typed.Measure, value: Data) -> Value:
        """Applies a measure. Where Python's stack would grow too far, the deep part goes first."""
        if (measure, value) in self._measured:
            return self._measured[measure, value]
        if len(self._active) >= _DEEPEST_MEASURE:
            raise _TooDeep(measure, value)
        if self._active:
            return self._case(measure, value)
        pending = [(measure, value)]
        while pending:
            try:
                self._case(*pending[-1])
                pending.pop()
            except _TooDeep as deeper:
                self._active.clear()
                pending.append(deeper.needed)
        return self._measured[measure, value]

    def _case(self, measure: typed.Measure, value: Data) -> Value:
        self._m.spend(CASE_STEPS)
        tag = value.shape.tag
        assert isinstance(tag, int)
        case, names = measure.cases[(measure.decl.constructors or ())[tag]], Names()
        _bind(case.names, value.args, names)
        self._active.append(measure)
        result = self._measured[measure, value] = self.value(case.body, names)
        self._active.pop()
        return result

    def _arithmetic(self, operator: str, x: int, y: int) -> int:
        if operator in ("/", "mod") and y == 0:
            raise Abandon("a refinement divides by zero")
        if operator in ("+", "-"):
            result, combine = (x + y, terms.add) if operator == "+" else (x - y, terms.subtract)
        elif operator == "*":
            result, combine = x * y, terms.multiply
            y = +y if type(x) is Symbolic else y
        else:
            whole, y = integers.quotient(x, y), +y
            result, combine = (
                (whole, terms.divide) if operator == "/" else (x - y * whole, terms.modulo)
            )
        if type(x) is not Symbolic and type(y) is not Symbolic:
            return result
        return self.symbolic(result, combine(term_of(x), term_of(y)))

    def symbolic(self, value: int, term: terms.Term) -> int:
        return integers.derived(value, term) if self._m.tracing else value


def _bind(pattern: typed.Names, value: Value, names: Names) -> None:
    if not isinstance(pattern, str):
        for inner, part in zip(pattern, value, strict=True):
            _bind(inner, part, names)
    elif pattern:
        names[pattern] = value


def _as_set(formula: Formula, value: Value) -> Value:
    """Where a set is expected, no variable hides `empty`."""
    return {} if isinstance(formula, syntax.Name) and formula.name == "empty" else value


def _key(value: Value) -> Hashable:
    """Returns a key that two values share exactly if they are structurally equal."""
    if value is None or (isinstance(value, int | float) and value == value):
        return value
    if isinstance(value, Text):
        return str(value)
    if isinstance(value, Data):
        return (value.shape.tag, *map(_key, value.args))
    if isinstance(value, tuple | Struct | Vector):
        return tuple([_key(part) for part in value])
    raise Abandon("a set holds a value that is not equal to itself")
