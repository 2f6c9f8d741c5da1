"""The operations to which inference lowers what the typed tree has no node for.

Each gives and takes values with no facts, at any type. A cast changes only a value's type. A table
maps names to values: it is an object, a first-class module, or what a recursive definition has not
made yet.
"""

from __future__ import annotations

from liquid.base.source import NOWHERE, Span
from liquid.typed import tree as typed
from liquid.typed.tree import External
from liquid.typed.types import (
    GENERIC,
    STRING,
    UNIT,
    Arrow,
    Con,
    Product,
    Type,
    TypeVar,
    free_variables,
    opaque,
    representation,
    substitute,
)

# An object's table has these besides its methods, under names that no method can have.
INITIALIZER = "initializer"  # the method that runs all of its initializers
VARIABLE, PRIVATE = "val ", "private "  # before an instance variable's name, or a private method's

TABLE = opaque("_")
_A, _B, _NAME, _UNIT = TypeVar(GENERIC), TypeVar(GENERIC), Con(STRING), Con(UNIT)


def _primitive(name: str, *types: Type) -> External:
    spec: typed.Spec = typed.SpecPlain(types[-1])
    for param in types[-2::-1]:
        spec = typed.SpecArrow("", typed.SpecPlain(param), spec)
    type, declared = typed.erase(spec), typed.Declared(spec, {}, ("forges", "total"), NOWHERE)
    return External(name, type, tuple(free_variables(type)), declared)


CAST = _primitive("%cast", _A, _B)
NEW_TABLE = _primitive("%table", _UNIT, TABLE)
DEFINE = _primitive("%define", TABLE, _NAME, _A, _UNIT)
MEMBER = _primitive("%member", TABLE, _NAME, _A)
COPY = _primitive("%copy", TABLE, TABLE)  # with new refs for an object's instance variables
PRIMITIVES = CAST, NEW_TABLE, DEFINE, MEMBER, COPY


def call(
    primitive: External, instance: tuple[Type, ...], args: tuple[typed.Expr, ...], span: Span
) -> typed.Apply:
    type = result = substitute(
        primitive.type, dict(zip(primitive.quantified, instance, strict=True))
    )
    for _ in args:
        assert isinstance(result, Arrow)
        result = result.result
    return typed.Apply(typed.Variable(primitive, instance, type, span), args, result, span)


def cast(value: typed.Expr, type: Type) -> typed.Expr:
    """The same value at another type that it has. It keeps its facts if a run sees one type."""
    if is_same_in_a_run(value.type, type):
        return typed.Block((), value, type, value.span)
    return call(CAST, (value.type, type), (value,), value.span)


def is_same_in_a_run(first: Type, second: Type) -> bool:
    match left := representation(first), right := representation(second):
        case Con(decl, args), Con(other, others) if decl is other:
            return all(map(is_same_in_a_run, args, others))
        case Product(items), Product(others) if len(items) == len(others):
            return all(map(is_same_in_a_run, items, others))
        case Arrow(_, param, result), Arrow(_, other_param, other_result):
            return is_same_in_a_run(param, other_param) and is_same_in_a_run(result, other_result)
    return left is right
