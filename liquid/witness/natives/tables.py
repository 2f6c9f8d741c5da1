"""Hash tables, with OCaml's own hash function and buckets, so that they iterate in its order."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterable, Iterator

from liquid.typed.types import Arrow, Con, Type, representation, result_after
from liquid.witness.comparison import same
from liquid.witness.functors import member
from liquid.witness.layouts import is_laid_out_plainly
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import found
from liquid.witness.natives.sequences import drain, guarded, sequence
from liquid.witness.natives.vectors import consume, first, fold_right
from liquid.witness.values import (
    Abandon,
    Container,
    Data,
    Native,
    Struct,
    Text,
    Value,
    linked,
    some,
)

Cell = list[Value]  # a key and its value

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


def _hash_of(m: Machine, root: Value, plain: bool) -> int:
    """Computes `Hashtbl.hash`. `plain` says that the type has none of the layouts in `layouts`."""
    if m.odd_layouts and not plain:
        raise Abandon("the interpreter cannot hash a boxed integer or an unboxed type")
    state, wanted, pending = 0, _MEANINGFUL, [root]
    for value in pending:
        if not wanted:
            break
        tag, fields = 0, None
        if isinstance(value, Data) and isinstance(value.shape.tag, int):
            tag, fields, value = value.shape.rank or 0, value.args or None, value.shape.rank
        elif isinstance(value, tuple | list) and not isinstance(value, Text | Container):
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


class Table(Container):
    """Each bucket holds its cells, newest first. `module` is a functor's."""

    def __init__(
        self, m: Machine, size: int, plain: bool, module: dict[str, Value] | None = None
    ) -> None:
        m.allocate(max(size, 0))
        self.plain = plain
        self.module = module or {}
        self.initial = max(16, 1 << (size - 1).bit_length()) if size > 0 else 16
        self.empty(self.initial)

    def empty(self, width: int) -> None:
        self.width = width
        self.buckets: dict[int, list[Cell]] = {}
        self.count = 0

    def bucket(self, m: Machine, key: Value) -> list[Cell]:
        m.spend(2)
        changes = self.changes
        digest = m.apply(self.module["hash"], key) if self.module else _hash_of(m, key, self.plain)
        m.insist(self.changes == changes)
        return self.buckets.setdefault(digest & self.width - 1, [])

    def matching(
        self, m: Machine, bucket: list[Cell], key: Value, key_first: bool = False
    ) -> Iterator[Cell]:
        """Only `find` and `find_opt` pass the key that is sought to `equal` first."""
        unchanged = m.watch(self)
        for cell in bucket:
            pair = (key, cell[0]) if key_first else (cell[0], key)
            equal = m.apply(self.module["equal"], *pair) if self.module else same(m, *pair)
            unchanged()
            if equal:
                yield cell

    def cells(self, m: Machine) -> list[Cell]:
        m.spend(self.count // 4)
        return [cell for _, cells in sorted(self.buckets.items()) for cell in cells]


def _insert(m: Machine, table: Table, bucket: list[Cell], cell: Cell) -> None:
    bucket.insert(0, cell)
    table.count += 1
    m.change(table)
    if table.count > 2 * table.width:
        cells = table.cells(m)
        table.empty(2 * table.width)
        table.count = len(cells)
        with m.undisturbed():  # the table is in pieces meanwhile
            for each in cells:
                table.bucket(m, each[0]).append(each)


def add(m: Machine, table: Table, key: Value, value: Value) -> None:
    _insert(m, table, table.bucket(m, key), [key, value])


def replace(m: Machine, table: Table, key: Value, value: Value) -> None:
    bucket = table.bucket(m, key)
    if cell := next(table.matching(m, bucket, key), None):
        cell[:] = key, value
        m.writes += 1
    else:
        _insert(m, table, bucket, [key, value])


def _remove(m: Machine, table: Table, key: Value) -> None:
    bucket = table.bucket(m, key)
    if cell := next(table.matching(m, bucket, key), None):
        bucket[:] = [other for other in bucket if other is not cell]
        table.count -= 1
        m.change(table)


def _empty(m: Machine, table: Table, width: int) -> None:
    table.empty(width)
    m.change(table)


def _bound(m: Machine, table: Table, key: Value, key_first: bool = False) -> Iterator[Value]:
    return (value for _, value in table.matching(m, table.bucket(m, key), key, key_first))


def _find(m: Machine, table: Table, key: Value) -> Value:
    return first(map(some, _bound(m, table, key, key_first=True)))


def _traverse(m: Machine, table: Table) -> Iterator[tuple[Value, Value]]:
    """A binding may be replaced meanwhile, since that keeps its cell."""
    unchanged = m.watch(table)
    for key, value in table.cells(m):
        yield key, value
        unchanged()


def _to_seq(item: Callable[[Cell], Value]) -> Native:
    return lambda m, table: guarded(
        sequence(table.cells(m), lambda _, cell: item(cell)), m.watch(table)
    )


def _copy(m: Machine, table: Table) -> Table:
    copy = Table(m, table.initial, table.plain, table.module)
    m.spend(table.count // 4)
    copy.width, copy.count = table.width, table.count
    copy.buckets = {index: list(map(list, cells)) for index, cells in table.buckets.items()}
    return copy


def has_plain_keys(table: Type) -> bool:
    head = representation(table)
    assert isinstance(head, Con)
    return is_laid_out_plainly(head.args[0], deeply=True)


def _create(type: Type) -> Native:
    plain = has_plain_keys(result_after(type, 2))

    def create(m: Machine, random: Data, size: int) -> Table:
        m.insist(not (random.args and random.args[0]))
        return Table(m, size, plain)

    return create


def _of_seq(type: Type) -> Native:
    plain = has_plain_keys(result_after(type, 1))
    return lambda m, pairs: filled(m, Table(m, 16, plain), drain(m, pairs))


def _hash(type: Type) -> Native:
    arrow = representation(type)
    assert isinstance(arrow, Arrow)
    plain = is_laid_out_plainly(arrow.param, deeply=True)
    return lambda m, value: _hash_of(m, value, plain)


def filled(
    m: Machine, table: Table, pairs: Iterable[tuple[Value, Value]], store: Native = replace
) -> Table:
    for key, value in pairs:
        store(m, table, key, value)
    return table


def _create_by_functor(type: Type) -> Native:
    def create(m: Machine, size: int) -> Table:
        module = {name: member(m, type, name) for name in ("hash", "equal")}
        m.insist(all(each is not None for each in module.values()))
        return Table(m, size, False, module)

    return create


NATIVES = named(
    "Hashtbl Hashtbl.Make",
    {
        "clear": lambda m, table: _empty(m, table, table.width),
        "reset": lambda m, table: _empty(m, table, table.initial),
        "copy": _copy,
        "add": add,
        "replace": replace,
        "remove": _remove,
        "find": lambda m, table, key: found(_find(m, table, key)),
        "find_opt": _find,
        "find_all": lambda m, table, key: linked(list(_bound(m, table, key))),
        "mem": lambda m, table, key: any(True for _ in _bound(m, table, key)),
        "length": lambda m, table: table.count,
        "iter": lambda m, f, table: consume(m.apply(f, *pair) for pair in _traverse(m, table)),
        "fold": lambda m, f, table, start: fold_right(m, f, _traverse(m, table), start),
        "to_seq": _to_seq(tuple),
        "to_seq_keys": _to_seq(lambda cell: cell[0]),
        "to_seq_values": _to_seq(lambda cell: cell[1]),
        "add_seq": lambda m, table, s: consume([filled(m, table, drain(m, s), add)]),
        "replace_seq": lambda m, table, s: consume([filled(m, table, drain(m, s))]),
    },
)
BY_TYPE = {
    "Hashtbl.Make.create": _create_by_functor,
    "Hashtbl.create": _create,
    "Hashtbl.of_seq": _of_seq,
    "Hashtbl.hash": _hash,
}
