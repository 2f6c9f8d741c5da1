"""OCaml's polymorphic comparisons."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable

from liquid.witness.machine import Machine
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Data,
    Function,
    Members,
    Struct,
    Symbolic,
    Text,
    Value,
    Vector,
    throw,
)

RELATIONS: dict[str, Callable[[Value, Value], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_UNORDERED = float("nan")  # every relation but <> is false of it and 0


def relate(m: Machine, relation: str, x: Value, y: Value, place: Hashable) -> bool:
    holds = RELATIONS[relation]
    if isinstance(x, int | float):
        result = holds(x, y)
        m.branch(relation, x, y, result, place)  # type: ignore[arg-type]
        return result
    return holds(_order(m, x, y, place, total=False, equality=relation in ("=", "<>")), 0)


def compare(m: Machine, x: Value, y: Value, place: Hashable = None) -> int:
    return int(_order(m, x, y, place or m.site, total=True, equality=False))


def same(m: Machine, x: Value, y: Value) -> bool:
    """`compare x y = 0`, as the library's searches test it."""
    return _order(m, x, y, m.site, total=True, equality=True) == 0


def _order(m: Machine, x: Value, y: Value, place: Hashable, total: bool, equality: bool) -> float:
    pending = [(x, y)]
    while pending:
        x, y = pending.pop()
        if isinstance(x, int):
            if type(x) is Symbolic or type(y) is Symbolic:
                m.branch("=", x, y, x == y, place)
                if x != y and not equality:
                    m.branch("<", x, y, x < y, (place, "<"))
            if x != y:
                return -1 if x < y else 1
        elif isinstance(x, float):
            if x != y and (x == x or y == y or not total):
                if x == x and y == y:
                    return -1 if x < y else 1
                return (1 if x == x else -1) if total else _UNORDERED
        elif x is None or (total and x is y and x is not UNSPECIFIED):
            continue
        elif isinstance(x, Text):
            m.allocate(len(x))
            if equality:
                m.branch("=", x.length, y.length, len(x) == len(y), (place, "length"))
            if m.tracing and (len(x) == len(y) or not equality):
                pending += [(len(x), len(y)), *reversed(list(zip(x, y, strict=False)))]
            elif bytes(x) != bytes(y):  # lists would take one unspecified byte to equal another
                return -1 if x < y else 1
        elif isinstance(x, Data):
            m.spend(1)
            if x.shape.tag != y.shape.tag:
                return 1 if equality else _order_of_shapes(x, y)
            pending += zip(x.args[::-1], y.args[::-1], strict=True)
        elif type(x) in (tuple, Struct, Vector):
            m.spend(1 + len(x) // 4)
            if len(x) != len(y):
                return -1 if len(x) < len(y) else 1
            pending += zip(x[::-1], y[::-1], strict=True)
        elif type(x) is Members and x.is_object and type(y) is Members and (equality or x is y):
            if x is not y:
                return 1
        elif isinstance(x, Function) and not total:
            throw("Invalid_argument", "compare: functional value")
        else:
            raise Abandon("an abstract value, or one that OCaml does not specify, is compared")
    return 0


def _order_of_shapes(x: Data, y: Data) -> int:
    if x.shape.rank is None or y.shape.rank is None:
        raise Abandon("the order of exceptions depends on the compiler")
    return -1 if (bool(x.args), x.shape.rank) < (bool(y.args), y.shape.rank) else 1
