"""Dynarrays and weak arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from liquid.witness.comparison import same
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import found, listed
from liquid.witness.natives.sequences import drain
from liquid.witness.natives.vectors import (
    SEARCHES,
    check_count,
    check_index,
    check_range,
    check_size,
    consume,
    fold,
    fold_right,
    shared,
)
from liquid.witness.values import (
    NOTHING,
    Container,
    Data,
    Native,
    Value,
    Vector,
    linked,
    some,
)


class Dynarray(Container):
    def __init__(self, items: Iterable[Value] = ()) -> None:
        self.items = list(items)


class Weak(Vector, Container):
    """Its elements are options."""


def _get(m: Machine, array: Dynarray, index: int) -> Value:
    check_index(m, index, len(array.items), complaint=None)
    return array.items[index]


def _set(m: Machine, array: Dynarray, index: int, value: Value) -> None:
    _get(m, array, index)
    array.items[index] = value
    m.writes += 1


def _make(m: Machine, size: int, item: Callable[[int], Value]) -> Dynarray:
    check_size(m, size, None)
    return Dynarray(map(item, range(size)))


def _copy(m: Machine, array: Dynarray) -> list[Value]:
    m.allocate(len(array.items))
    return list(array.items)


def _extend(m: Machine, array: Dynarray, items: Iterable[Value]) -> None:
    for item in items:
        m.allocate(1)
        array.items.append(item)
        m.change(array)


def _append(m: Machine, array: Dynarray, other: Dynarray) -> None:
    if array is other and array.items:
        m.reject("the array is appended to itself", None)
    _extend(m, array, other.items)


def _truncate(m: Machine, array: Dynarray, size: int) -> None:
    check_count(m, size, None)
    del array.items[size:]
    m.change(array)


def _set_capacity(m: Machine, array: Dynarray, size: int) -> None:
    check_size(m, size, None)
    _truncate(m, array, size)


def _last(m: Machine, array: Dynarray) -> Data:
    return some(array.items[-1]) if array.items else NOTHING


def _pop(m: Machine, array: Dynarray) -> Data:
    last = _last(m, array)
    _truncate(m, array, max(len(array.items) - 1, 0))
    return last


def _blit(m: Machine, source: Dynarray, start: int, target: Dynarray, at: int, count: int) -> None:
    m.insist(start + count < 1 << 62)  # or OCaml's test of the range wraps around
    part = source.items[check_range(m, len(source.items), start, count, None)]
    check_index(m, at, len(target.items), 0, None)
    target.items[at : at + count] = part
    m.change(target)


def _traverse(
    m: Machine, array: Dynarray, run: Callable[[Iterator[Value]], Value], step: int = 1
) -> Value:
    """OCaml tests the length at the end. What it reads after a change depends on the capacity."""
    length, unchanged = len(array.items), m.watch(array)

    def elements() -> Iterator[Value]:
        for index in range(length)[::step]:
            unchanged()
            yield array.items[index]

    result = run(elements())
    if len(array.items) != length:
        m.reject(f"the length changes from {length} to {len(array.items)}", None)
    return result


def _with_callback(run: Native) -> Native:
    return lambda m, f, array: _traverse(m, array, lambda items: run(m, f, items))


def _weak_get(m: Machine, array: Weak, index: int, complaint: str) -> Value:
    """The collector may have emptied the slot of any value that is boxed."""
    check_index(m, index, array.length, complaint=complaint)
    m.insist(not m.odd_layouts and all(isinstance(x, int) for x in array[index].args))
    return array[index]


def _weak_set(m: Machine, array: Weak, index: int, value: Data) -> None:
    check_index(m, index, array.length, complaint="Weak.set")
    array[index] = value
    m.writes += 1


_TRAVERSALS: dict[str, Native] = {
    **SEARCHES,
    "iter": lambda m, f, xs: consume(m.apply(f, x) for x in xs),
    "iteri": lambda m, f, xs: consume(m.apply(f, *each) for each in enumerate(xs)),
    "map": lambda m, f, xs: Dynarray(m.apply(f, x) for x in xs),
    "mapi": lambda m, f, xs: Dynarray(m.apply(f, *each) for each in enumerate(xs)),
    "filter": lambda m, f, xs: Dynarray(x for x in xs if m.apply(f, x)),
    "filter_map": lambda m, f, xs: Dynarray(y for x in xs for y in m.apply(f, x).args),
    "exists": lambda m, f, xs: any(m.apply(f, x) for x in xs),
    "for_all": lambda m, f, xs: all(m.apply(f, x) for x in xs),
}
_DYNARRAYS: dict[str, Native] = {
    **{name: _with_callback(run) for name, run in _TRAVERSALS.items()},
    "fold_left": lambda m, f, start, d: _traverse(m, d, lambda xs: fold(m, f, start, xs)),
    "fold_right": lambda m, f, d, start: _traverse(
        m, d, lambda xs: fold_right(m, f, zip(xs), start), -1
    ),
    "mem": lambda m, x, d: any(same(m, y, x) for y in d.items),
    "length": lambda m, d: len(d.items),
    "is_empty": lambda m, d: not d.items,
    "get": _get,
    "set": _set,
    "get_last": lambda m, d: d.items[-1] if d.items else m.reject("the array is empty", None),
    "find_last": _last,
    "create": lambda m, _: Dynarray(),
    "make": lambda m, size, x: _make(m, size, lambda _: x),
    "init": lambda m, size, f: _make(m, size, lambda index: m.apply(f, index)),
    "copy": lambda m, d: Dynarray(_copy(m, d)),
    "add_last": lambda m, d, x: _extend(m, d, [x]),
    "append_array": _extend,
    "append_list": lambda m, d, xs: _extend(m, d, listed(m, xs)),
    "append_seq": lambda m, d, items: _extend(m, d, drain(m, items)),
    "append": _append,
    "blit": _blit,
    "pop_last": lambda m, d: found(_pop(m, d)),
    "pop_last_opt": _pop,
    "remove_last": lambda m, d: consume([_pop(m, d)]),
    "truncate": _truncate,
    "set_capacity": _set_capacity,
    "clear reset": lambda m, d: _truncate(m, d, 0),
    "ensure_capacity": lambda m, d, size: check_size(m, size, None),
    "ensure_extra_capacity": lambda m, d, more: check_size(m, len(d.items) + more, None),
    "fit_capacity": lambda m, d: None,
    "of_array": lambda m, a: _make(m, len(a), a.__getitem__),
    "of_list": lambda m, xs: Dynarray(listed(m, xs)),
    "of_seq": lambda m, items: Dynarray(drain(m, items)),
    "to_array": lambda m, d: Vector(_copy(m, d)),
    "to_list": lambda m, d: linked(_copy(m, d)),
}
_VECTORS = shared(Weak, {"make": "Weak.create", "fill": "Weak.fill", "blit": "Weak.blit"})
_WEAK_ARRAYS: dict[str, Native] = {
    "create": lambda m, size: _VECTORS["make"](m, size, NOTHING),
    "length": _VECTORS["length"],
    "get": lambda m, w, index: _weak_get(m, w, index, "Weak.get"),
    "get_copy": lambda m, w, index: _weak_get(m, w, index, "Weak.get_copy"),
    "check": lambda m, w, index: bool(_weak_get(m, w, index, "Weak.check").args),
    "set": _weak_set,
    "fill": _VECTORS["fill unsafe_fill"],
    "blit": _VECTORS["blit unsafe_blit"],
}

NATIVES = named("Dynarray", _DYNARRAYS) | named("Weak", _WEAK_ARRAYS)
