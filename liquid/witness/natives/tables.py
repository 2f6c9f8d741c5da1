"""Hash tables, with OCaml's own hash function and buckets, so that they iterate in its order."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator

from liquid.ml.types import INT32, INT64, NATIVEINT, Con, Type, parts, representation
from liquid.witness.comparison import same
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.lists import found
from liquid.witness.natives.ordered import functor_argument, result_module
from liquid.witness.natives.sequences import drain, sequence
from liquid.witness.natives.vectors import consume, first
from liquid.witness.values import (
    Abandon,
    Data,
    Function,
    Native,
    Struct,
    Text,
    Value,
    linked,
    some,
)

_WORD = 0xFFFFFFFF
_MEANINGFUL, _VISITED = 10, 100  # how much of a value `Hashtbl.hash` looks at


def _mix(state: int, word: int) -> int:
    """One round of MurmurHash3."""
    word = word * 0xCC9E2D51 & _WORD
    state ^= (word << 15 | word >> 17) * 0x1B873593 & _WORD
    return ((state << 13 | state >> 19) * 5 + 0xE6546B64) & _WORD


def _mix_scalar(state: int, value: Value) -> int:
    if isinstance(value, Text):
        for start in range(0, len(value), 4):
            state = _mix(state, int.from_bytes(bytes(value[start : start + 4]), "little"))
        return state ^ len(value)
    if isinstance(value, float) and value == value:
        low, high = struct.unpack("<II", struct.pack("<d", value + 0.0))
        return _mix(_mix(state, low), high)
    if value is None or isinstance(value, int):
        tagged = 2 * (value or 0) + 1
        return _mix(state, (tagged >> 32 ^ tagged >> 63 ^ tagged) & _WORD)
    raise Abandon("the interpreter cannot hash this value")


def hash_of(root: Value) -> int:
    state, wanted, pending = 0, _MEANINGFUL, [root]
    for value in pending:
        if not wanted:
            break
        tag, fields = 0, None
        if isinstance(value, Data) and isinstance(value.shape.tag, int):
            tag, fields, value = value.shape.rank or 0, value.args or None, value.shape.rank
        elif isinstance(value, tuple | list) and not isinstance(value, Text):
            fields = tuple(value)
            unboxed = isinstance(value, Struct) and value.decl.inline
            if unboxed or (isinstance(value, list) and value and isinstance(value[0], float)):
                raise Abandon("OCaml lays this value out in a way of its own")
        if fields is None:
            state, wanted = _mix_scalar(state, value), wanted - 1
        else:
            state = _mix(state, len(fields) << 10 | tag)
            pending += fields[: _VISITED - len(pending)]
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor & _WORD
    return state & 0x3FFFFFFF


class Table:
    """Each bucket holds its `[key, value]` cells, newest first. `module` is a functor's."""

    def __init__(self, m: Machine, size: int, module: dict[str, Value] | None = None) -> None:
        m.allocate(max(size, 0))
        self.module = module or {}
        self.initial = max(16, 1 << (size - 1).bit_length()) if size > 0 else 16
        self.empty(self.initial)

    def empty(self, width: int) -> None:
        self.width = width
        self.buckets: dict[int, list[list[Value]]] = {}
        self.count = 0

    def bucket(self, m: Machine, key: Value) -> list[list[Value]]:
        m.spend(2)
        digest = m.apply(self.module["hash"], key) if self.module else hash_of(key)
        return self.buckets.setdefault(digest & self.width - 1, [])

    def cells(self, m: Machine, key: Value) -> Iterator[list[Value]]:
        for cell in self.bucket(m, key):
            if (
                m.apply(self.module["equal"], key, cell[0])
                if self.module
                else same(m, key, cell[0])
            ):
                yield cell

    def pairs(self, m: Machine) -> list[tuple[Value, Value]]:
        m.spend(self.count // 4)
        return [(key, value) for _, cells in sorted(self.buckets.items()) for key, value in cells]


def add(m: Machine, table: Table, key: Value, value: Value) -> None:
    table.bucket(m, key).insert(0, [key, value])
    table.count += 1
    if table.count > 2 * table.width:
        pairs = table.pairs(m)
        table.empty(2 * table.width)
        table.count = len(pairs)
        for pair in pairs:
            table.bucket(m, pair[0]).append(list(pair))


def replace(m: Machine, table: Table, key: Value, value: Value) -> None:
    if cell := next(table.cells(m, key), None):
        cell[:] = key, value
    else:
        add(m, table, key, value)


def _remove(m: Machine, table: Table, key: Value) -> None:
    if cell := next(table.cells(m, key), None):
        bucket = table.bucket(m, key)
        bucket[:] = [other for other in bucket if other is not cell]
        table.count -= 1


def _find(m: Machine, table: Table, key: Value) -> Value:
    return first(some(value) for _, value in table.cells(m, key))


def _traverse(m: Machine, table: Table) -> Iterator[tuple[Value, Value]]:
    """OCaml does not say what a traversal sees if the table grows or shrinks meanwhile."""
    count = table.count
    for cell in [cell for _, cells in sorted(table.buckets.items()) for cell in cells]:
        yield cell[0], cell[1]
        m.insist(table.count == count)


def _fold(m: Machine, f: Function, table: Table, result: Value) -> Value:
    for key, value in _traverse(m, table):
        result = m.apply(f, key, value, result)
    return result


def _copy(m: Machine, table: Table) -> Table:
    copy = Table(m, table.initial, table.module)
    m.spend(table.count // 4)
    copy.width, copy.count = table.width, table.count
    copy.buckets = {index: list(map(list, cells)) for index, cells in table.buckets.items()}
    return copy


def _create(m: Machine, random: Data, size: int) -> Table:
    m.insist(not (random.args and random.args[0]))
    return Table(m, size)


def filled(
    m: Machine, table: Table, pairs: Iterable[tuple[Value, Value]], store: Native = replace
) -> Table:
    for key, value in pairs:
        store(m, table, key, value)
    return table


def _create_by_functor(type: Type) -> Native:
    def create(m: Machine, size: int) -> Table:
        module = functor_argument(m, result_module(type))
        m.insist("hash" in module and "equal" in module)
        return Table(m, size, module)

    return create


def _mentions_words(type: Type) -> bool:
    """Boxed integers are plain ones here, but OCaml hashes them differently."""
    head = representation(type)
    boxed = isinstance(head, Con) and head.decl in (INT32, INT64, NATIVEINT)
    return boxed or any(map(_mentions_words, parts(head)))


NATIVES = named(
    "Hashtbl Hashtbl.Make",
    {
        "clear": lambda m, table: table.empty(table.width),
        "reset": lambda m, table: table.empty(table.initial),
        "copy": _copy,
        "add": add,
        "replace": replace,
        "remove": _remove,
        "find": lambda m, table, key: found(_find(m, table, key)),
        "find_opt": _find,
        "find_all": lambda m, table, key: linked([value for _, value in table.cells(m, key)]),
        "mem": lambda m, table, key: bool(_find(m, table, key).args),
        "length": lambda m, table: table.count,
        "iter": lambda m, f, table: consume(m.apply(f, *pair) for pair in _traverse(m, table)),
        "fold": _fold,
        "to_seq": lambda m, table: sequence(table.pairs(m)),
        "to_seq_keys": lambda m, table: sequence(table.pairs(m), lambda _, pair: pair[0]),
        "to_seq_values": lambda m, table: sequence(table.pairs(m), lambda _, pair: pair[1]),
        "add_seq": lambda m, table, s: consume([filled(m, table, drain(m, s), add)]),
        "replace_seq": lambda m, table, s: consume([filled(m, table, drain(m, s))]),
    },
) | {"Hashtbl.of_seq": lambda m, s: filled(m, Table(m, 16), drain(m, s))}
BY_TYPE = {
    "Hashtbl.Make.create": _create_by_functor,
    "Hashtbl.create": lambda type: None if _mentions_words(type) else _create,
    "Hashtbl.hash": lambda type: None if _mentions_words(type) else lambda m, x: hash_of(x),
}
