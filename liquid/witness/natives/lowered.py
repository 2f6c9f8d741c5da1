"""The operations of typed/primitives.py, and those of the library on objects."""

from __future__ import annotations

from liquid.typed.primitives import PRIVATE, VARIABLE
from liquid.typed.types import REF
from liquid.witness.machine import Machine
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Cyclic,
    Data,
    Function,
    Members,
    Native,
    Struct,
    Text,
    Unspecified,
    Value,
    Vector,
    components,
    struct,
)


class Pending(Unspecified):
    """What a recursive definition has not made yet. It is replaced once it has."""

    def __init__(self, table: Members, name: str) -> None:
        self.table, self.name = table, name


def _member(m: Machine, table: Members, name: Text) -> Value:
    key = str(name)
    if key in table.values:
        return table.values[key]
    table.has_pending = True
    return Pending(table, key)


def _define(m: Machine, table: Members, name: Text, value: Value) -> None:
    key, values = str(name), table.values
    may_be_hidden = key.startswith(VARIABLE) or PRIVATE + key in values
    if key in values and may_be_hidden and not table.is_copy:
        raise Abandon("an object redefines what a class type may have hidden from it")
    values[key] = value
    m.spend(1)
    if table.has_pending:
        _close_cycles(m, table)


def _close_cycles(m: Machine, table: Members) -> None:
    """OCaml allows a pending value only where it is stored in one of the same definition."""

    def made(value: Value) -> Value:
        if type(value) is Pending and value.table is table:
            return table.values.get(value.name, value)
        if type(value) is not tuple:
            return value
        items = tuple(map(made, value))
        return value if all(x is y for x, y in zip(items, value, strict=True)) else items

    pending, seen = [*table.values.values()], dict[int, Value]()
    if any(made(each) is not each for each in pending):
        raise Abandon("a tuple is part of a cyclic value")  # its variable cannot be changed
    while pending:
        value = pending.pop()
        if isinstance(value, int | Text | Unspecified) or id(value) in seen:
            continue
        m.spend(1)
        seen[id(value)] = value
        if isinstance(value, Data) and (args := made(value.args)) is not value.args:
            value.args, value.__class__ = args, Cyclic
        elif isinstance(value, Struct | Vector):
            value[:] = map(made, value)
        elif isinstance(value, Function) and value.rest:
            value.rest[:] = map(made, value.rest)
        pending += components(value)


def _copy(m: Machine, table: Members) -> Members:
    m.spend(len(table.values))
    copy = Members(is_copy=True)
    for key, value in table.values.items():
        copy.values[key] = struct(REF, value) if key.startswith(VARIABLE) else value
    return copy


def _copy_any(m: Machine, table: Members) -> Members:
    """An object with no class may keep its variables in closures, which a copy would share."""
    m.insist(any(key.startswith(VARIABLE) for key in table.values))
    return _copy(m, table)


NATIVES: dict[str, Native] = {
    "%cast": lambda m, value: value,
    "%table": lambda m, _: Members(),
    "%define": _define,
    "%member": _member,
    "%copy": _copy,
    "Oo.copy": _copy_any,
    "Oo.id": lambda m, _: UNSPECIFIED,
}
