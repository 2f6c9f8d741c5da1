"""Checking a `val` at run time. A function is wrapped, and checked at each call."""

from __future__ import annotations

from liquid.core.signatures import spec_arrows
from liquid.logic import terms
from liquid.logic.horn import Check
from liquid.ml import typed
from liquid.ml.typed import Spec
from liquid.ml.types import ARRAY, Con, Product, Type, TypeVar, at_instance, representation
from liquid.source import readable
from liquid.syntax import formulas as syntax
from liquid.syntax.formulas import Formula
from liquid.witness import integers
from liquid.witness.comparison import RELATIONS, relate
from liquid.witness.machine import Machine, term_of
from liquid.witness.notation import show
from liquid.witness.values import (
    Abandon,
    Broken,
    CountedList,
    Data,
    Function,
    Struct,
    Symbolic,
    Value,
    Vector,
    elements,
)

Names = dict[str, Value]


class Contract:
    """`giver` fails if the value is bad, and `taker` if it is given a bad argument. None stands
    for the search itself, whose run is then not one that the `val` admits."""

    def __init__(self, m: Machine, giver: Check | None, taker: Check | None) -> None:
        self._m = m
        self._giver = giver
        self._taker = taker

    def monitor(self, spec: Spec, value: Value, names: Names) -> Value:
        """Adds the names that the spec gives to `names`."""
        match spec:
            case typed.SpecNamed(name, inner):
                names[name] = value
                return self.monitor(inner, value, names)
            case typed.SpecRefined(name, base, predicate):
                value = self.monitor(base, value, names)
                self._require(predicate, name, names | {name: value})
            case typed.SpecTuple(items):
                return tuple([self.monitor(s, x, names) for s, x in zip(items, value, strict=True)])
            case typed.SpecArrow():
                return self._wrap(spec, value, dict(names))
            case typed.SpecCon(decl, args):
                specs = dict(zip(decl.params, args, strict=True))
                self._contents(Con(decl, decl.params), value, specs, names)
        return value

    def _wrap(self, spec: Spec, function: Function, names: Names) -> Function:
        params: list[Spec] = []
        while len(params) < function.arity and isinstance(spec, typed.SpecArrow):
            params.append(spec.param)
            spec = spec.result
        caller = Contract(self._m, self._taker, self._giver)

        def call(m: Machine, *args: Value) -> Value:
            pairs = list(zip(params, args, strict=True))
            later = {p.name: x for p, x in pairs if isinstance(p, typed.SpecNamed)}
            inner = later | names
            checked = [caller.monitor(param, arg, inner) for param, arg in pairs]
            at = self._taker.span if self._taker else None
            return self.monitor(spec, m.call(function, checked, at), inner)

        return Function(len(params), call)

    def _contents(self, type: Type, value: Value, specs: dict[TypeVar, Spec], names: Names) -> None:
        pending = [(type, value)]
        for type, value in pending:
            self._m.spend(1)
            head = representation(type)
            if isinstance(head, TypeVar) and head in specs:
                if spec_arrows(specs[head]) and not isinstance(specs[head], typed.SpecPlain):
                    raise Abandon("a function inside data has a refinement type")
                self.monitor(specs[head], value, dict(names))
            elif isinstance(head, Product):
                pending += zip(head.items, value, strict=True)
            elif isinstance(head, Con) and head.args:
                pending += _parts(head, value)
            elif not isinstance(head, Con) and self._giver is None:
                raise Abandon("the interpreter cannot look inside this value")

    def _require(self, predicate: Formula, subject: str, names: Names) -> None:
        if isinstance(predicate, syntax.Binary) and predicate.operators == ("&&",):
            self._require(predicate.left, subject, names)
            self._require(predicate.right, subject, names)
            return
        evaluator = _Evaluator(self._m, names)
        if evaluator.value(predicate):
            return
        if self._giver is None:
            raise Abandon("the `val` does not admit this run")
        shown = " and ".join([f"{name} is {show(names[name])}" for name in evaluator.mentioned])
        claim = readable(" ".join(predicate.span.text.split()))
        message = f"`{claim}` is false" + (f" when {shown}" if shown else "")
        raise Broken(self._m.failure(self._giver, message))


def _parts(type: Con, value: Value) -> list[tuple[Type, Value]]:
    decl = type.decl
    if decl is ARRAY:
        return [(type.args[0], item) for item in value]
    if decl.fields:
        declared = [field.type for field in decl.fields]
    elif decl.constructors:
        declared, value = list(decl.constructors[value.shape.tag].args), value.args
    else:
        raise Abandon("the interpreter cannot look inside this value")
    return [(at_instance(each, type), part) for each, part in zip(declared, value, strict=True)]


class _Evaluator:
    """Arithmetic in refinements is unbounded."""

    def __init__(self, m: Machine, names: Names) -> None:
        self._m = m
        self._names = names
        self.mentioned: dict[str, None] = {}

    def value(self, formula: Formula) -> Value:
        match formula:
            case syntax.Literal(value):
                return value
            case syntax.Name(name) if name in self._names:
                self.mentioned[name] = None
                return self._names[name]
            case syntax.Unary("not", operand):
                return not self.value(operand)
            case syntax.Unary("-", operand):
                return self._arithmetic("-", 0, self.value(operand))
            case syntax.Unary(_, operand):
                return self.value(operand)
            case syntax.Binary(("&&",), left, right):
                return self.value(left) and self.value(right)
            case syntax.Binary(("||",), left, right):
                return self.value(left) or self.value(right)
            case syntax.Binary(("=>",), left, right):
                return not self.value(left) or self.value(right)
            case syntax.Binary(("<=>",), left, right):
                return self.value(left) == self.value(right)
            case syntax.Binary((operator,), left, right):
                x, y = self.value(left), self.value(right)
                if operator in RELATIONS:
                    return relate(self._m, operator, x, y, formula)
                return self._arithmetic(operator, x, y)
            case syntax.Conditional(condition, then, otherwise):
                return self.value(then if self.value(condition) else otherwise)
            case syntax.Call(function, args):
                return self._call(function, [self.value(arg) for arg in args], formula)
            case syntax.Projection(record, name):
                whole: Struct = self.value(record)
                return whole[[field.name for field in whole.decl.fields or ()].index(name)]
        raise Abandon("the interpreter cannot evaluate this refinement")

    def _call(self, function: str, args: list[Value], place: Formula) -> Value:
        first, last, measure = args[0], args[-1], function.rpartition(".")[2]
        if function in ("min", "max"):
            smaller = relate(self._m, "<=", first, last, place)
            return first if smaller == (function == "min") else last
        if function == "abs":
            negative = relate(self._m, "<", first, 0, place)
            return self._arithmetic("-", 0, first) if negative else first
        if function in ("fst", "snd"):
            return first[function == "snd"]
        if function.startswith("is_") and isinstance(first, Data):
            return first.shape.name == function.removeprefix("is_")
        if measure in ("len", "length") and isinstance(first, Vector):
            return first.length
        if measure in ("len", "length") and first.shape.name in ("[]", "::"):
            return first.size if isinstance(first, CountedList) else len(list(elements(first)))
        if measure in ("dim", "dim1", "dim2"):
            return first.dims[measure == "dim2"]
        if measure == "origin":
            return first if isinstance(first, int) else first.origin
        raise Abandon(f"the interpreter does not know the measure `{function}`")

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
        if not self._m.tracing:
            return result
        return integers.derived(result, combine(term_of(x), term_of(y)))
