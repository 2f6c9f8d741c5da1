"""`Obj.magic` and `Marshal`, where the value is plainly one of the type that it is taken for."""

from __future__ import annotations

from liquid.typed import types
from liquid.typed.types import Con, Product, Type, representation, result_after
from liquid.witness.machine import Machine
from liquid.witness.values import (
    CELL,
    EMPTY,
    UNSPECIFIED,
    Data,
    Native,
    Text,
    Value,
    Vector,
    elements,
)


class Marshalled(Text):
    """Its bytes and its length are not modelled, only what it gives back."""

    value: Value
    size = UNSPECIFIED  # type: ignore[assignment]


def _coerce(m: Machine, value: Value, type: Type) -> Value:
    """Casts a value. One that does not fit becomes unspecified: it can be moved, but not used."""
    head = representation(type)
    if isinstance(head, Con) and head.decl is types.INT and not isinstance(value, Marshalled):
        if value is None or isinstance(value, bool):
            return int(bool(value))
        if isinstance(value, Data) and not value.args and value.shape.rank is not None:
            return value.shape.rank
    return value if _fits(value, head) else UNSPECIFIED


def _fits(value: Value, declared: Type) -> bool:
    head = representation(declared)
    if isinstance(head, Product):
        shaped = isinstance(value, tuple) and len(value) == len(head.items)
        return shaped and all(map(_fits, value, head.items))
    if not isinstance(head, Con):
        return False
    if head.decl in (types.INT, types.CHAR):
        is_integer = isinstance(value, int) and not isinstance(value, bool)
        return is_integer and (head.decl is types.INT or 0 <= value <= 255)
    if head.decl is types.LIST and isinstance(value, Data):
        is_list = value.shape.name in (CELL.name, EMPTY.shape.name)
        return is_list and all(_fits(item, head.args[0]) for item in elements(value))
    if head.decl is types.ARRAY and type(value) is Vector:
        return all(_fits(item, head.args[0]) for item in value)
    kind = {types.BOOL: bool, types.FLOAT: float, types.STRING: Text, types.BYTES: Text}.get(
        head.decl
    )
    return kind is not None and isinstance(value, kind)


def _marshal(m: Machine, value: Value, flags: Data) -> Marshalled:
    m.insist(isinstance(value, int | float))  # anything else would have to be copied
    result = Marshalled([UNSPECIFIED])
    result.value = value
    return result


def _unmarshal(type: Type) -> Native:
    def unmarshal(m: Machine, content: Value, start: int) -> Value:
        m.insist(isinstance(content, Marshalled) and start == 0)
        return _coerce(m, content.value, result_after(type, 2))

    return unmarshal


def _magic(type: Type) -> Native:
    return lambda m, value: _coerce(m, value, result_after(type, 1))


NATIVES = {"Obj.repr": lambda m, x: x, "Marshal.to_string": _marshal, "Marshal.to_bytes": _marshal}
BY_TYPE = {
    "Obj.magic": _magic,
    "Obj.obj": _magic,
    "Marshal.from_string": _unmarshal,
    "Marshal.from_bytes": _unmarshal,
}
