"""Symbolic evaluation of the pure and total part of core."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.reflection.parts import Key, Selectors, child, same
from liquid.core.reflection.values import (
    Builder,
    Built,
    Closure,
    Either,
    Obstacle,
    Part,
    Scalar,
    Value,
    constant,
    sort_of,
)
from liquid.core.signatures import library_arity
from liquid.syntax.formulas import Formula
from liquid.typed.tree import Binder, External, Sort
from liquid.typed.types import BOOL, CONS, NIL, TRUE, Con, Constructor, TypeDecl, representation

MAX_STEPS = 4000
MAX_NESTING = 100  # of expressions and calls
MAX_INT = (1 << 62) - 1
TOO_LARGE = "its body is too large"

_CONSTANTS = {"max_int": MAX_INT, "min_int": -MAX_INT - 1}
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "mod", "neg": "~-"}
_REASONS: dict[type, str] = {
    **dict.fromkeys((core.Read, core.Interferes, core.Unspecified), "it reads mutable data"),
    **dict.fromkeys((core.Write, core.Step), "it writes mutable data"),
    **dict.fromkeys((core.While, core.For), "it has a loop"),
    **dict.fromkeys((core.Raise, core.Try), "it raises or catches an exception"),
    **dict.fromkeys((core.Assert, core.Fail), "it has an assertion or a partial match"),
}

Scope = dict[Binder, Value]


class Callee(Record):
    """A function that is taken for a measure, until it turns out not to be one."""

    name: str
    decl: TypeDecl
    result: Sort | int  # or which of the type's arguments


class Evaluator:
    """Evaluates one case of one measure. A call of a measure on a part of the argument stays a
    call, and any other call is unfolded."""

    def __init__(
        self,
        values: dict[Binder, core.Expr],
        callees: dict[core.Expr, Callee],
        selectors: Selectors,
        builder: Builder,
    ) -> None:
        self._values = values
        self._callees = callees
        self._selectors = selectors
        self._b = builder
        self._arms: dict[core.Label, core.Expr] = {}
        self._active: list[core.Lambda] = []
        self._steps = self._depth = 0
        self.calls: list[Key] = []

    def value(self, node: core.Expr, scope: Scope) -> Value:
        self._spend()
        self._depth += 1
        value = self._value(node, scope)
        self._depth -= 1
        return value

    def _spend(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS or self._depth > MAX_NESTING:
            raise Obstacle(TOO_LARGE)

    def _value(self, node: core.Expr, scope: Scope) -> Value:
        b = self._b
        match node:
            case core.Constant(int(number), type) if sort_of(type) == "int":
                return Scalar(b.literal(number), "int")
            case core.Constant():
                raise Obstacle("it uses a constant that is not an integer")
            case core.Use(Binder() as binder):
                return scope[binder] if binder in scope else self._global(binder)
            case core.Use(External(name, declared=declared) as function):
                if declared and (limit := _CONSTANTS.get(name.removeprefix("Int."))):
                    return Scalar(b.literal(limit), "int")
                if not library_arity(function):
                    raise Obstacle(f"it uses `{name}`")
                return Closure(function, {})
            case core.Lambda():
                return Closure(node, scope)
            case core.Apply(callee, args):
                return self.apply(self.value(callee, scope), [self.value(x, scope) for x in args])
            case core.Compare(operator, left, right):
                return self._compare(operator, self.value(left, scope), self.value(right, scope))
            case core.Block(statements, result):
                for target, bound in core.bindings(*statements):
                    value = self.value(bound, scope)
                    if target:
                        scope[target] = value
                return self.value(result, scope)
            case core.Cond():
                return self._cond(node, scope)
            case core.Dispatch(body, arms):
                self._arms.update(arms)
                return self.value(body, scope)
            case core.Jump(label):
                return self.value(self._arms[label], scope)
            case core.Test(binder, heads):
                tests = [self._test(scope[binder], head) for head in heads]
                return Scalar(reduce(b.either, tests), "bool")
            case core.Payload(binder, Constructor() as head):
                return _payload(scope[binder], head) or Built(None, ())
            case core.Project(whole, index):
                return self._each(self.value(whole, scope), lambda x: _component(x, index))
            case core.Tuple(items):
                return _rebuilt(None, [self.value(item, scope) for item in items])
            case core.Construct(Constructor() as head, args):
                if head.owner is BOOL:
                    return Scalar(b.literal(head is TRUE), "bool")
                return _rebuilt(head, [self.value(arg, scope) for arg in args])
            case core.ListLiteral(items, tail):
                rest = self.value(tail, scope) if tail else Built(NIL, ())
                for item in reversed(items):
                    rest = _rebuilt(CONS, [self.value(item, scope), rest])
                return rest
        raise Obstacle(_REASONS.get(node.__class__, "it uses more than a formula can say"))

    def _global(self, binder: Binder) -> Value:
        try:
            value = self.value(self._values[binder], {}) if binder in self._values else None
        except Obstacle:
            value = None
        number = constant(value.formula) if isinstance(value, Scalar) else None
        if value and (isinstance(value, Closure) or (number is not None and _fits(number))):
            return value
        raise Obstacle(f"it uses `{binder.name}`, which is not an integer constant")

    def _cond(self, node: core.Cond, scope: Scope) -> Value:
        undecided: list[tuple[Formula, Value]] = []
        last = node.otherwise
        for test, branch in node.branches:
            condition = self.scalar(self.value(test, scope)).formula
            if constant(condition) is None:
                undecided.append((condition, self.value(branch, dict(scope))))
            elif constant(condition):
                last = branch
                break
        # A pattern's variables outlive its `Dispatch`, but only if there is one way through it.
        value = self.value(last, dict(scope) if undecided else scope)
        for condition, then in reversed(undecided):
            value = self._join(condition, then, value)
        return value

    def _join(self, condition: Formula, then: Value, otherwise: Value) -> Value:
        if isinstance(then, Scalar) or isinstance(otherwise, Scalar):
            x, y = self.scalar(then), self.scalar(otherwise)
            return Scalar(self._b.choose(condition, x.formula, y.formula), x.sort)
        return Either(condition, then, otherwise)

    def _each(self, value: Value, function: Callable[[Value], Value]) -> Value:
        self._spend()
        if not isinstance(value, Either):
            return function(value)
        branches = self._each(value.then, function), self._each(value.otherwise, function)
        return self._join(value.condition, *branches)

    def scalar(self, value: Value) -> Scalar:
        match value:
            case Scalar():
                return value
            case Part() if sort := sort_of(value.type):
                return self._ask("", sort, value)
            case Either():
                return self.scalar(self._each(value, self.scalar))
        raise Obstacle("it computes with values other than integers and booleans")

    def _ask(self, function: str, sort: Sort, part: Part) -> Scalar:
        return Scalar(self._selectors.ask(function, sort, part, self._b, self.calls), sort)

    def _test(self, value: Value, head: core.Head) -> Formula:
        b = self._b
        match head, value:
            case core.Interval(low, high), _:
                x = self.scalar(value).formula
                if low == high:
                    return b.binary("=", x, b.literal(low))
                return b.both(b.binary("<=", b.literal(low), x), b.binary("<=", x, b.literal(high)))
            case core.Length(count), _:
                length = self.scalar(self._length("Array.length", value))
                return b.binary("=", length.formula, b.literal(count))
            case Constructor(owner=owner), _ if owner is BOOL:
                x = self.scalar(value).formula
                return x if head is TRUE else b.negate(x)
            case _, Either():
                tested = self._each(value, lambda x: Scalar(self._test(x, head), "bool"))
                return self.scalar(tested).formula
            case Constructor(owner=owner), Built(constructor) if owner.constructors:
                return b.literal(constructor is head)
            case Constructor(owner=owner), Part() if owner.constructors:
                return self._selectors.test(head, value, b, self.calls)
        raise Obstacle("it matches on something other than a variant or an integer")

    # Calls

    def apply(self, function: Value, args: Sequence[Value]) -> Value:
        if not isinstance(function, Closure):
            raise Obstacle("it calls a function that is not known")
        code, args = function.function, [*function.given, *args]
        arity = len(code.params) if isinstance(code, core.Lambda) else library_arity(code)
        if len(args) < arity:
            return Closure(code, function.scope, tuple(args))
        if isinstance(code, External):
            result = self._library(code.name, args[:arity])
        elif code in self._callees:
            result = self._each(args[0], lambda arg: self._measure(code, arg))
        else:
            result = self._unfold(code, function.scope, args[:arity])
        return self.apply(result, args[arity:]) if args[arity:] else result

    def _measure(self, code: core.Lambda, arg: Value) -> Value:
        callee = self._callees[code]
        if isinstance(arg, Part) and isinstance(type := representation(arg.type), Con):
            result = callee.result
            sort = sort_of(type.args[result]) if isinstance(result, int) else result
            if sort:
                return self._ask(callee.name, sort, arg)
        return self._unfold(code, {}, [arg])

    def _unfold(self, code: core.Lambda, scope: Scope, args: Sequence[Value]) -> Value:
        if self._active.count(code) > 1:  # once more is enough for `f []` inside `f`
            raise Obstacle("its recursion is not that of a measure on a part of its argument")
        self._active.append(code)
        result = self.value(code.body, scope | dict(zip(code.params, args, strict=True)))
        self._active.pop()
        return result

    def _library(self, qualified: str, args: Sequence[Value]) -> Value:
        b, name = self._b, qualified.removeprefix("Int.")
        name = _OPERATORS.get(name, name)
        match name:
            case "List.length" | "Array.length" | "String.length" | "Bytes.length":
                return self._length(name, args[0])
            case "List.is_empty":
                return Scalar(self._test(args[0], NIL), "bool")
            case "~+" | "Char.code" | "int_of_char":
                return args[0]
            case "not":
                return Scalar(b.negate(self.scalar(args[0]).formula), "bool")
            case "min" | "max" | "compare" | "equal":
                return self._compare("=" if name == "equal" else name, *args)
            case "abs":
                return Scalar(b.call(name, self.scalar(args[0]).formula), "int")
            case "~-":
                return self._library("-", [Scalar(b.literal(0), "int"), *args])
            case "succ" | "pred":
                one = Scalar(b.literal(1), "int")
                return self._library("+" if name == "succ" else "-", [*args, one])
            case "+" | "-" | "*" | "/" | "mod":
                x, y = [self.scalar(arg).formula for arg in args]
                if name in ("/", "mod") and not constant(y):
                    raise Obstacle("it divides by something other than a non-zero constant")
                return Scalar(b.binary(name, x, y), "int")
        raise Obstacle(f"it calls `{qualified}`")

    def _length(self, function: str, value: Value) -> Value:
        match value:
            case Part():
                return self._ask(function, "int", value)
            case Built(_, (_, tail)):
                return self._library("succ", [self._length(function, tail)])
            case Built():
                return Scalar(self._b.literal(0), "int")
        assert isinstance(value, Either)
        return self._each(value, lambda each: self._length(function, each))

    def _compare(self, operator: str, left: Value, right: Value) -> Value:
        b, plain = self._b, {"==": "=", "!=": "<>"}.get(operator, operator)
        for one, other in ((left, right), (right, left)):
            if plain in ("=", "<>") and isinstance(one, Built) and not one.items:
                assert one.constructor is not None
                equal = self._test(other, one.constructor)
                return Scalar(equal if plain == "=" else b.negate(equal), "bool")
        first, second = self.scalar(left), self.scalar(right)
        x, y, sort = first.formula, second.formula, first.sort
        if sort == "element" and plain != operator:
            raise Obstacle("it compares addresses")
        if sort == "bool" and plain not in ("=", "<>"):
            raise Obstacle("it orders booleans")
        if operator in ("min", "max"):
            return Scalar(b.call(operator, x, y), sort)
        if operator == "compare":
            rest = b.choose(b.binary("=", x, y), b.literal(0), b.literal(1))
            return Scalar(b.choose(b.binary("<", x, y), b.literal(-1), rest), "int")
        return Scalar(b.binary(plain, x, y), "bool")


def _fits(number: int) -> bool:
    return -MAX_INT - 1 <= number <= MAX_INT


def _payload(value: Value, head: Constructor) -> Value | None:
    """The constructor's arguments, or None if the value cannot have that constructor."""
    match value:
        case Built(constructor, items) if constructor is head:
            return Built(None, items)
        case Part():
            return Built(None, tuple([child(value, (head, i)) for i in range(len(head.args))]))
        case Either(condition, then, otherwise):
            yes, no = _payload(then, head), _payload(otherwise, head)
            return Either(condition, yes, no) if yes and no else yes or no
    return None


def _component(value: Value, index: int) -> Value:
    if isinstance(value, Built) and index < len(value.items):
        return value.items[index]
    if not isinstance(value, Part):
        raise Obstacle("it looks into a value that is not known")
    type = representation(value.type)
    fields = type.decl.fields if isinstance(type, Con) else None
    return child(value, fields[index] if fields else index)


def _rebuilt(constructor: Constructor | None, items: Sequence[Value]) -> Value:
    """Builds a value. Where `t` has matched `Node (l, r)`, building `Node (l, r)` gives `t`."""
    built = Built(constructor, tuple(items))
    parent = items[0].parent if items and isinstance(items[0], Part) else None
    if parent is None or parent.parent is None or constructor is None:
        return built
    for index, item in enumerate(items):
        if not isinstance(item, Part) or item.step != (constructor, index):
            return built
        if not same(item.parent, parent):
            return built
    return parent
