"""OCaml's `==`.

What the library and the compiler share is not modelled. So two immutable values that are two
objects here may be one in OCaml, and the run is abandoned unless something else tells them apart.
One object here is one in OCaml: a native never gives out twice what OCaml makes anew.
"""

from __future__ import annotations

from collections.abc import Hashable, Sized

from liquid.typed.types import BYTES, Con, Type, representation
from liquid.witness.comparison import relate
from liquid.witness.layouts import is_laid_out_plainly
from liquid.witness.machine import Machine
from liquid.witness.values import (
    UNSPECIFIED,
    Abandon,
    Container,
    Data,
    Function,
    Members,
    Struct,
    Suspension,
    Text,
    Value,
    Vector,
    is_mutable_record,
)


def identical(
    m: Machine, x: Value, y: Value, place: Hashable = None, type: Type | None = None
) -> bool:
    """Decides `x == y`. `type` is that of the operands, where it is known."""
    plain = not m.odd_layouts or (type is not None and is_laid_out_plainly(type, deeply=False))
    if isinstance(x, int):
        if not relate(m, "=", x, y, place or m.site):
            return False
        if plain:
            return True
    elif _is_mutable(x) or (_is_bytes(type) and len(x) > 0):
        return x is y
    elif _differ(m, x, y):
        return False
    elif _is_constant(x) or (x is y and _keeps_its_box(x) and (plain or not _has_one_part(x))):
        return True
    elif plain and x is not y and m.written_apart(x, y):
        return False
    raise Abandon("OCaml does not specify whether these two values are physically equal")


def _is_bytes(type: Type | None) -> bool:
    head = type and representation(type)
    return isinstance(head, Con) and head.decl is BYTES


def _is_mutable(value: Value) -> bool:
    is_array = type(value) is Vector and len(value) > 0
    is_object = type(value) is Members and value.is_object
    return is_array or is_object or isinstance(value, Container) or is_mutable_record(value)


def _is_constant(value: Value) -> bool:
    """All empty arrays are one block of the runtime's."""
    return value is None or (isinstance(value, Data) and not value.args) or type(value) is Vector


def _keeps_its_box(value: Value) -> bool:
    """A float may be boxed again, a forced lazy value replaced by its contents, and a primitive
    wrapped in a new closure at each mention."""
    if isinstance(value, Function):
        return value.rest is not None
    return value is not UNSPECIFIED and not isinstance(value, float | Suspension)


def _has_one_part(value: Value) -> bool:
    """If its type is `[@@unboxed]`, it is that part, which may be a float."""
    return (
        len(value.args if isinstance(value, Data) else value if type(value) is Struct else ()) == 1
    )


def _differ(m: Machine, x: Value, y: Value) -> bool:
    """Whether they cannot be one block, since the same path leads to different things in them."""
    pending = [(x, y)]
    while pending:
        x, y = pending.pop()
        m.spend(1)
        if x is y:
            continue
        if _is_mutable(x) or _is_mutable(y):
            return True
        if isinstance(x, Data):
            if x.shape.tag != y.shape.tag:
                return True
            pending += zip(x.args[::-1], y.args[::-1], strict=True)
        elif isinstance(x, tuple | Struct):
            pending += zip(x[::-1], y[::-1], strict=True)
        elif isinstance(x, Text):
            if bytes(x) != bytes(y):
                return True
        elif isinstance(x, int | float):
            if x < y or y < x:
                return True
        elif isinstance(x, Sized) and len(x) != len(y):  # a map or a set
            return True
    return False
