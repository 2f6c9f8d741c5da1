"""Bigarrays of one and two dimensions. A layout's tag is its first index."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from itertools import product
from math import prod

from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.vectors import OUT_OF_BOUNDS, check_index, check_range, check_size
from liquid.witness.natives.words import signed
from liquid.witness.notation import integer_text
from liquid.witness.values import (
    UNSPECIFIED,
    Container,
    Data,
    Function,
    Native,
    Shape,
    Value,
    Vector,
)

Kind = Callable[[Value], Value]  # how it stores

_KIND_NAMES = (
    "float32 float64 int8_signed int8_unsigned int16_signed int16_unsigned int32 int64 int"
    " nativeint complex32 complex64 char"
).split()
_LAYOUT_NAMES = ["c_layout", "fortran_layout"]
CONSTANTS = {
    name: Data(Shape(name.capitalize(), tag, tag))
    for names in (_KIND_NAMES, _LAYOUT_NAMES)
    for tag, name in enumerate(names)
}

KINDS: dict[str, Kind] = {
    **{name: lambda x: x for name in ("int", "int32", "int64", "nativeint", "char")},
    "float64": lambda x: x if x is UNSPECIFIED else float(x),
    "float32": lambda x: (
        struct.unpack("f", struct.pack("f", x))[0] if abs(x) < 1e38 else UNSPECIFIED
    ),
    "int8_signed": lambda x: signed(x, 8),
    "int16_signed": lambda x: signed(x, 16),
    "int8_unsigned": lambda x: x & 0xFF,
    "int16_unsigned": lambda x: x & 0xFFFF,
}


class Bigarray(Container):
    """A view of `cells` from `start` on, row after row."""

    def __init__(
        self, kind: Kind, origin: int, dims: Sequence[int], cells: list[Value], start: int = 0
    ) -> None:
        self.kind = kind
        self.origin = origin
        self.dims = dims
        self.cells = cells
        self.start = start

    @property
    def extent(self) -> slice:
        return slice(self.start, self.start + prod(self.dims))

    def place(self, m: Machine, *indices: int) -> int:
        offset = 0
        for index, dim in zip(indices, self.dims, strict=True):
            if not (m.at_most(self.origin, index) and m.at_most(index, dim, 1 - self.origin)):
                message = f"the index is {integer_text(index)} and the dimension {dim:d}"
                m.reject(message, OUT_OF_BOUNDS)
            offset = offset * dim + index - self.origin
        return self.start + offset


def create(m: Machine, kind: Kind, origin: int, *dims: int) -> Bigarray:
    for dim in dims:
        check_size(m, dim, "Bigarray.create: negative dimension")
    m.allocate(prod(dims))
    return Bigarray(kind, origin, dims, [UNSPECIFIED] * prod(dims))


def _blank(m: Machine, kind: Kind, origin: int, *dims: int) -> Bigarray:
    array = create(m, kind, origin, *dims)
    array.cells = [m.uninitialised("Bigarray.create", kind(0))] * prod(dims)
    return array


def _store(m: Machine, array: Bigarray, value: Value, *indices: int) -> None:
    array.cells[array.place(m, *indices)] = array.kind(value)
    m.writes += 1


def _init(m: Machine, array: Bigarray, f: Function) -> Bigarray:
    m.insist(array.origin == 0 or len(array.dims) == 1)
    ranges = [range(array.origin, dim + array.origin) for dim in array.dims]
    array.cells = [array.kind(m.apply(f, *indices)) for indices in product(*ranges)]
    return array


def _format(m: Machine, kind: Data, layout: Data) -> tuple[Kind, int]:
    m.insist(kind.shape.name.lower() in KINDS)
    return KINDS[kind.shape.name.lower()], _LAYOUT_NAMES.index(layout.shape.name.lower())


def _of_array(kind: Kind, origin: int, items: Vector) -> Bigarray:
    return Bigarray(kind, origin, [items.length], list(map(kind, items)))


def _of_rows(m: Machine, kind: Kind, origin: int, rows: Vector) -> Bigarray:
    width = len(rows[0]) if rows else 0
    if any(len(row) != width for row in rows):
        m.reject("the rows differ in length", "Bigarray.Array2.of_array: non-rectangular data")
    return Bigarray(kind, origin, (len(rows), width), [kind(x) for row in rows for x in row])


def _sub(m: Machine, array: Bigarray, start: int, count: int) -> Bigarray:
    rows, *rest = array.dims
    start = start - 1 if array.origin else start
    check_range(m, rows, start, count, "Bigarray.sub: bad sub-array")
    first = array.start + start * prod(rest)
    return Bigarray(array.kind, array.origin, (count, *rest), array.cells, first)


def fill(m: Machine, array: Bigarray, value: Value) -> None:
    m.allocate(prod(array.dims))
    array.cells[array.extent] = [array.kind(value)] * prod(array.dims)
    m.writes += 1


def _blit(m: Machine, source: Bigarray, target: Bigarray) -> None:
    for x, y in zip(source.dims, target.dims, strict=True):
        if not (m.at_most(x, y) and m.at_most(y, x)):
            m.reject(f"the dimensions are {x:d} and {y:d}", "Bigarray.blit: dimension mismatch")
    m.allocate(prod(source.dims))
    target.cells[target.extent] = source.cells[source.extent]
    m.writes += 1


def _binary(width: int) -> dict[str, Native]:
    """The primitives that read and write several bytes at once, on a little-endian machine."""

    def place(m: Machine, array: Bigarray, index: int) -> slice:
        check_index(m, index, array.dims[0], width)
        m.insist(array.kind in (KINDS["char"], KINDS["int8_unsigned"]))
        return slice(array.start + index, array.start + index + width)

    def get(m: Machine, array: Bigarray, index: int) -> int:
        content = bytes(array.cells[place(m, array, index)])
        return int.from_bytes(content, "little", signed=width > 2)

    def put(m: Machine, array: Bigarray, index: int, value: int) -> None:
        array.cells[place(m, array, index)] = (value % (1 << 8 * width)).to_bytes(width, "little")
        m.writes += 1

    name = f"int{8 * width}_ne"
    read = f"u{name}" if width == 2 else name
    return {f"get_{read} unsafe_get_{read}": get, f"set_{name} unsafe_set_{name}": put}


def _constant(value: Value) -> Native:
    return lambda m: value


_EITHER: dict[str, Native] = {
    "dim dim1": lambda m, a: a.dims[0],
    "dim2": lambda m, a: a.dims[1],
    "kind": lambda m, a: next(CONSTANTS[name] for name in KINDS if KINDS[name] is a.kind),
    "layout": lambda m, a: CONSTANTS[_LAYOUT_NAMES[a.origin]],
    "sub sub_left": _sub,
    "fill": fill,
    "blit": _blit,
}
_LINES: dict[str, Native] = {
    "create": lambda m, kind, layout, n: _blank(m, *_format(m, kind, layout), n),
    "init": lambda m, kind, layout, n, f: _init(m, create(m, *_format(m, kind, layout), n), f),
    "of_array": lambda m, kind, layout, a: _of_array(*_format(m, kind, layout), a),
    "get unsafe_get": lambda m, a, i: a.cells[a.place(m, i)],
    "set unsafe_set": lambda m, a, i, value: _store(m, a, value, i),
}
_GRIDS: dict[str, Native] = {
    "create": lambda m, kind, layout, n, k: _blank(m, *_format(m, kind, layout), n, k),
    "init": lambda m, kind, layout, n, k, f: _init(
        m, create(m, *_format(m, kind, layout), n, k), f
    ),
    "of_array": lambda m, kind, layout, a: _of_rows(m, *_format(m, kind, layout), a),
    "get unsafe_get": lambda m, a, i, j: a.cells[a.place(m, i, j)],
    "set unsafe_set": lambda m, a, i, j, value: _store(m, a, value, i, j),
}

NATIVES = (
    named("Bigarray", {name: _constant(value) for name, value in CONSTANTS.items()})
    | named("Bigarray", _binary(2) | _binary(4) | _binary(8))
    | named("Bigarray.Array1", _EITHER | _LINES)
    | named("Bigarray.Array2", _EITHER | _GRIDS)
)
