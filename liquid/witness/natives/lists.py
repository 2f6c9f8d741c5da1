"""Lists. A function is applied to the elements in the order that OCaml's own code has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import nullcontext

from liquid.witness.comparison import compare, same
from liquid.witness.identity import identical
from liquid.witness.machine import Machine
from liquid.witness.natives import named, sorting
from liquid.witness.natives.basics import found, listed
from liquid.witness.natives.sequences import drain, sequence
from liquid.witness.natives.vectors import (
    check_count,
    check_size,
    consume,
    first,
    fold,
    fold_right,
    searches,
)
from liquid.witness.notation import integer_text
from liquid.witness.values import (
    CELL,
    NOTHING,
    CountedList,
    Data,
    Function,
    Native,
    Value,
    elements,
    linked,
    some,
)

Equality = Callable[[Machine, Value, Value], bool]


def _length(m: Machine, items: Data) -> int:
    return items.size if isinstance(items, CountedList) else len(listed(m, items))


def _uncons(name: str, part: int) -> Native:
    def uncons(m: Machine, items: Data) -> Value:
        if not items.args:
            m.reject("the list is empty", name, "Failure")
        return items.args[part]

    return uncons


def _nth(m: Machine, items: Data, index: int, required: bool) -> Value:
    length = _length(m, items)
    message = f"the index is {integer_text(index)} and the length is {length:d}"
    if not m.at_most(0, index):
        m.reject(message, "List.nth")
    if not required:
        return some(listed(m, items)[index]) if index < length else NOTHING
    if not m.at_most(index, length, 1):
        m.reject(message, "nth", "Failure")
    return listed(m, items)[index]


def _init(m: Machine, size: int, f: Function) -> Data:
    check_size(m, size, "List.init")
    return linked([m.apply(f, index) for index in range(size)])


def _pairs(m: Machine, left: Data, right: Data, name: str) -> Iterator[tuple[Value, Value]]:
    """OCaml notices that the lengths differ only when one list runs out."""
    xs, ys = listed(m, left), listed(m, right)
    yield from zip(xs, ys, strict=False)
    if len(xs) != len(ys):
        m.reject(f"the lengths are {len(xs)} and {len(ys)}", f"List.{name}")


def _fold_left2(m: Machine, f: Function, result: Value, left: Data, right: Data) -> Value:
    for x, y in _pairs(m, left, right, "fold_left2"):
        result = m.apply(f, result, x, y)
    return result


def _fold_left_map(m: Machine, f: Function, result: Value, items: Data) -> Value:
    mapped = []
    for item in elements(items):
        result, image = m.apply(f, result, item)
        mapped.append(image)
    return result, linked(mapped)


def _partition(sides: list[tuple[int, Value]]) -> tuple[Data, ...]:
    return tuple([linked([x for side, x in sides if side == wanted]) for wanted in (0, 1)])


def _compare(m: Machine, order: Function, left: Data, right: Data) -> int:
    for x, y in zip(elements(left), elements(right), strict=False):
        if result := m.apply(order, x, y):
            return int(result)
    return compare(m, _length(m, left), _length(m, right))


def _map2(m: Machine, f: Function, left: Data, right: Data) -> Data:
    """From 5.1 on, OCaml takes two pairs at a time, and may fail before the last odd one."""
    shorter, longer = sorted([_length(m, left), _length(m, right)])
    images = []
    for count, pair in enumerate(_pairs(m, left, right, "map2"), 1):
        with m.undisturbed() if count == shorter < longer and count % 2 else nullcontext():
            images.append(m.apply(f, *pair))
    return linked(images)


def _searches(equal: Equality, mem: str, assoc: str) -> dict[str, Native]:
    def look_up(m: Machine, key: Value, pairs: Data) -> Value:
        return first(some(value) for other, value in listed(m, pairs) if equal(m, other, key))

    def remove(m: Machine, key: Value, pairs: Data) -> Data:
        kept = []
        while pairs.args:
            m.spend(1)
            pair, pairs = pairs.args
            if equal(m, pair[0], key):
                break
            kept.append(pair)
        return linked(kept, pairs)

    return {
        mem: lambda m, x, items: any(equal(m, y, x) for y in listed(m, items)),
        assoc: lambda m, key, pairs: found(look_up(m, key, pairs)),
        f"{assoc}_opt": look_up,
        f"mem_{assoc}": lambda m, key, pairs: bool(look_up(m, key, pairs).args),
        f"remove_{assoc}": remove,
    }


def _cut(m: Machine, count: int, items: Data, name: str) -> tuple[list[Value], Data]:
    """The first elements, and the rest of the list."""
    check_count(m, count, f"List.{name}")
    places = iter(range(count))
    return _span(m, lambda _: next(places, None) is not None, items)


def _span(m: Machine, keeps: Callable[[Value], bool], items: Data) -> tuple[list[Value], Data]:
    kept = []
    while items.args and keeps(items.args[0]):
        m.spend(1)
        item, items = items.args
        kept.append(item)
    return kept, items


_SEARCHES = searches(lambda _, items: elements(items))

NATIVES = named(
    "List",
    {
        "length": _length,
        "compare_lengths": lambda m, xs, ys: compare(m, _length(m, xs), _length(m, ys)),
        "compare_length_with": lambda m, xs, n: compare(m, _length(m, xs), n),
        "hd": _uncons("hd", 0),
        "tl": _uncons("tl", 1),
        "nth": lambda m, xs, index: _nth(m, xs, index, True),
        "nth_opt": lambda m, xs, index: _nth(m, xs, index, False),
        "cons": lambda m, x, xs: Data(CELL, (x, xs)),
        "init": _init,
        "rev": lambda m, xs: linked(listed(m, xs)[::-1]),
        "append": lambda m, xs, ys: linked(listed(m, xs), ys),
        "rev_append": lambda m, xs, ys: linked(listed(m, xs)[::-1], ys),
        "concat flatten": lambda m, xss: linked(
            [x for xs in listed(m, xss) for x in listed(m, xs)]
        ),
        "iter": lambda m, f, xs: consume(m.apply(f, x) for x in elements(xs)),
        "iteri": lambda m, f, xs: consume(m.apply(f, *each) for each in enumerate(elements(xs))),
        "map": lambda m, f, xs: linked([m.apply(f, x) for x in elements(xs)]),
        "mapi": lambda m, f, xs: linked([m.apply(f, *each) for each in enumerate(elements(xs))]),
        "rev_map": lambda m, f, xs: linked([m.apply(f, x) for x in elements(xs)][::-1]),
        "filter_map": lambda m, f, xs: linked(
            [y for x in elements(xs) for y in m.apply(f, x).args]
        ),
        "concat_map": lambda m, f, xs: linked(
            [y for x in elements(xs) for y in listed(m, m.apply(f, x))]
        ),
        "fold_left": lambda m, f, start, xs: fold(m, f, start, elements(xs)),
        "fold_right": lambda m, f, xs, start: fold_right(m, f, zip(listed(m, xs)[::-1]), start),
        "fold_left_map": _fold_left_map,
        "equal": lambda m, f, xs, ys: (
            all(m.apply(f, *pair) for pair in zip(elements(xs), elements(ys), strict=False))
            and _length(m, xs) == _length(m, ys)
        ),
        "compare": _compare,
        "iter2": lambda m, f, xs, ys: consume(m.apply(f, *p) for p in _pairs(m, xs, ys, "iter2")),
        "map2": _map2,
        "rev_map2": lambda m, f, xs, ys: linked(
            [m.apply(f, *pair) for pair in _pairs(m, xs, ys, "rev_map2")][::-1]
        ),
        "fold_left2": _fold_left2,
        "fold_right2": lambda m, f, xs, ys, start: fold_right(
            m, f, list(_pairs(m, xs, ys, "fold_right2"))[::-1], start
        ),
        "for_all2": lambda m, f, xs, ys: all(m.apply(f, *p) for p in _pairs(m, xs, ys, "for_all2")),
        "exists2": lambda m, f, xs, ys: any(m.apply(f, *p) for p in _pairs(m, xs, ys, "exists2")),
        "combine": lambda m, xs, ys: linked(list(_pairs(m, xs, ys, "combine"))),
        "split": lambda m, pairs: _partition([x for p in listed(m, pairs) for x in enumerate(p)]),
        "for_all": lambda m, f, xs: all(m.apply(f, x) for x in elements(xs)),
        "exists": lambda m, f, xs: any(m.apply(f, x) for x in elements(xs)),
        **_SEARCHES,
        "find": lambda m, f, xs: found(_SEARCHES["find_opt"](m, f, xs)),
        "is_empty": lambda m, xs: not xs.args,
        "take": lambda m, count, xs: linked(_cut(m, count, xs, "take")[0]),
        "drop": lambda m, count, xs: _cut(m, count, xs, "drop")[1],
        "take_while": lambda m, f, xs: linked(_span(m, lambda x: m.apply(f, x), xs)[0]),
        "drop_while": lambda m, f, xs: _span(m, lambda x: m.apply(f, x), xs)[1],
        "filter find_all": lambda m, f, xs: linked([x for x in elements(xs) if m.apply(f, x)]),
        "filteri": lambda m, f, xs: linked(
            [x for index, x in enumerate(elements(xs)) if m.apply(f, index, x)]
        ),
        "partition": lambda m, f, xs: _partition([(not m.apply(f, x), x) for x in elements(xs)]),
        "partition_map": lambda m, f, xs: _partition(
            [(y.shape.tag, y.args[0]) for y in [m.apply(f, x) for x in elements(xs)]]
        ),
        **_searches(same, "mem", "assoc"),
        **_searches(identical, "memq", "assq"),
        "sort stable_sort fast_sort": lambda m, f, xs: linked(
            sorting.list_sort(m, f, listed(m, xs))
        ),
        "sort_uniq": lambda m, f, xs: linked(
            sorting.sort_uniq(lambda x, y: m.apply(f, x, y), listed(m, xs))
        ),
        "merge": lambda m, f, xs, ys: linked(sorting.merge(m, f, listed(m, xs), listed(m, ys))),
        "to_seq": lambda m, xs: sequence(listed(m, xs)),
        "of_seq": lambda m, items: linked(list(drain(m, items))),
    },
)
