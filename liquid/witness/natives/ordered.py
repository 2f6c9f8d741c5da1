"""Maps and sets, as sorted lists of keys and values. A set's values are its keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from liquid.ml.types import Arrow, Con, Type, expand
from liquid.witness.comparison import compare
from liquid.witness.machine import Machine
from liquid.witness.natives import named
from liquid.witness.natives.basics import listed
from liquid.witness.natives.lists import found
from liquid.witness.natives.sequences import drain, sequence
from liquid.witness.natives.vectors import consume, first, fold_right
from liquid.witness.values import NOTHING, Data, Function, Native, Value, linked, some

Pair = tuple[Value, Value]


class Sorted:
    """`order` is the functor's `compare`, or None if that is the library's own."""

    def __init__(self, order: Function | None, pairs: list[Pair]) -> None:
        self.order = order
        self.pairs = pairs

    def having(self, pairs: Iterable[Pair]) -> Sorted:
        return Sorted(self.order, list(pairs))

    def compare(self, m: Machine, x: Value, y: Value) -> int:
        if self.order is None:
            return compare(m, x, y)
        wraps = len(m.wraps)
        with m.undisturbed():
            result: int = m.apply(self.order, x, y)
            opposite = m.apply(self.order, y, x)
        m.insist((result > 0, result < 0) == (opposite < 0, opposite > 0) and len(m.wraps) == wraps)
        return result

    def locate(self, m: Machine, key: Value) -> tuple[int, int]:
        """The slice that holds the key, which is empty if it is absent."""
        low, high = 0, len(self.pairs)
        m.allocate(high)
        while low < high:
            middle = (low + high) // 2
            sign = self.compare(m, key, self.pairs[middle][0])
            if sign == 0:
                return middle, middle + 1
            low, high = (low, middle) if sign < 0 else (middle + 1, high)
        return low, low


def result_module(type: Type) -> str:
    """The name of the module whose type `t` a function returns."""
    while isinstance(type := expand(type), Arrow):
        type = type.result
    return "".join(type.decl.name.split(".")[-2:-1]) if isinstance(type, Con) else ""


def functor_argument(m: Machine, module: str) -> dict[str, Value]:
    """Only those of its members that the program defines."""
    return m.modules.get(module, {})


def _find(m: Machine, key: Value, whole: Sorted) -> Data:
    low, high = whole.locate(m, key)
    return some(whole.pairs[low][1]) if low < high else NOTHING


def _has(m: Machine, key: Value, whole: Sorted) -> bool:
    return bool(_find(m, key, whole).args)


def _store(m: Machine, key: Value, option: Data, whole: Sorted) -> Sorted:
    low, high = whole.locate(m, key)
    if low == high and not option.args:
        return whole
    new = [(key, value) for value in option.args]
    return whole.having(whole.pairs[:low] + new + whole.pairs[high:])


def _bind(m: Machine, whole: Sorted, pairs: Iterable[Pair]) -> Sorted:
    for key, value in pairs:
        whole = _store(m, key, some(value), whole)
    return whole


def _insert(m: Machine, whole: Sorted, keys: Iterable[Value]) -> Sorted:
    for key in keys:
        whole = whole if _has(m, key, whole) else _store(m, key, some(key), whole)
    return whole


def _keys(whole: Sorted) -> list[Value]:
    return [key for key, _ in whole.pairs]


def _fold(m: Machine, f: Function, whole: Sorted, result: Value) -> Value:
    for key, value in whole.pairs:
        result = m.apply(f, key, value, result)
    return result


def _merge(m: Machine, left: Sorted, right: Sorted, combine: Native) -> Sorted:
    keys = _keys(_insert(m, left, _keys(right)))
    with m.undisturbed():
        merged = [(key, combine(key, _find(m, key, left), _find(m, key, right))) for key in keys]
    return left.having((key, value) for key, option in merged for value in option.args)


def _compare(m: Machine, left: Sorted, right: Sorted) -> int:
    for x, y in zip(_keys(left), _keys(right), strict=False):
        if sign := left.compare(m, x, y):
            return sign
    return compare(m, len(left.pairs), len(right.pairs))


def _common(
    item: Callable[[Pair], Value], args: Callable[[Pair], Iterable[Value]]
) -> dict[str, Native]:
    """`item` is what the module gives out for a pair, and `args` what it passes to a function."""

    def tests(m: Machine, f: Function, whole: Sorted) -> list[bool]:
        with m.undisturbed():  # OCaml goes by the shape of its tree
            return [m.apply(f, *args(pair)) for pair in whole.pairs]

    def partition(m: Machine, f: Function, whole: Sorted) -> tuple[Sorted, ...]:
        sides = [(m.apply(f, *args(pair)), pair) for pair in whole.pairs]
        return tuple([whole.having(p for side, p in sides if side == s) for s in (True, False)])

    def end(pairs: list[Pair]) -> Value:
        return first(some(item(pair)) for pair in pairs)

    return {
        "is_empty": lambda m, whole: not whole.pairs,
        "cardinal": lambda m, whole: len(whole.pairs),
        "mem": _has,
        "find": lambda m, key, whole: found(_find(m, key, whole)),
        "find_opt": _find,
        "remove": lambda m, key, whole: _store(m, key, NOTHING, whole),
        "iter": lambda m, f, whole: consume(m.apply(f, *args(pair)) for pair in whole.pairs),
        "for_all": lambda m, f, whole: all(tests(m, f, whole)),
        "exists": lambda m, f, whole: any(tests(m, f, whole)),
        "filter": lambda m, f, whole: partition(m, f, whole)[0],
        "partition": partition,
        "bindings elements": lambda m, whole: linked(list(map(item, whole.pairs))),
        "min_binding min_elt choose": lambda m, whole: found(end(whole.pairs[:1])),
        "max_binding max_elt": lambda m, whole: found(end(whole.pairs[-1:])),
        "min_binding_opt min_elt_opt choose_opt": lambda m, whole: end(whole.pairs[:1]),
        "max_binding_opt max_elt_opt": lambda m, whole: end(whole.pairs[-1:]),
        "to_seq": lambda m, whole: sequence(list(map(item, whole.pairs))),
    }


def _starting(make: Callable[[Callable[[Machine], Sorted]], Native]) -> Callable[[Type], Native]:
    """A native that makes a map or a set from nothing finds its order by its type."""

    def at(type: Type) -> Native:
        module = result_module(type)
        return make(lambda m: Sorted(functor_argument(m, module).get("compare"), []))

    return at


_MAPS: dict[str, Native] = {
    **_common(lambda pair: pair, lambda pair: pair),
    "add": lambda m, key, value, whole: _store(m, key, some(value), whole),
    "update": lambda m, key, f, whole: _store(m, key, m.apply(f, _find(m, key, whole)), whole),
    "fold": _fold,
    "map": lambda m, f, whole: whole.having((k, m.apply(f, x)) for k, x in whole.pairs),
    "mapi": lambda m, f, whole: whole.having((k, m.apply(f, k, x)) for k, x in whole.pairs),
    "filter_map": lambda m, f, whole: whole.having(
        (key, y) for key, x in whole.pairs for y in m.apply(f, key, x).args
    ),
    "merge": lambda m, f, a, b: _merge(m, a, b, lambda key, x, y: m.apply(f, key, x, y)),
    "union": lambda m, f, a, b: _merge(
        m,
        a,
        b,
        lambda k, x, y: m.apply(f, k, *x.args, *y.args) if x.args and y.args else first([x, y]),
    ),
    "add_seq": lambda m, pairs, whole: _bind(m, whole, drain(m, pairs)),
}
_SETS: dict[str, Native] = {
    **_common(lambda pair: pair[0], lambda pair: pair[:1]),
    "add": lambda m, key, whole: _insert(m, whole, [key]),
    "fold": lambda m, f, whole, start: fold_right(m, f, _keys(whole), start),
    "map": lambda m, f, whole: _insert(m, whole.having([]), [m.apply(f, x) for x in _keys(whole)]),
    "union": lambda m, a, b: _insert(m, a, _keys(b)),
    "inter": lambda m, a, b: a.having(pair for pair in a.pairs if _has(m, pair[0], b)),
    "diff": lambda m, a, b: a.having(pair for pair in a.pairs if not _has(m, pair[0], b)),
    "subset": lambda m, a, b: all(_has(m, key, b) for key in _keys(a)),
    "disjoint": lambda m, a, b: not any(_has(m, key, b) for key in _keys(a)),
    "compare": _compare,
    "equal": lambda m, a, b: _compare(m, a, b) == 0,
    "add_seq": lambda m, keys, whole: _insert(m, whole, drain(m, keys)),
}

NATIVES = named("Map.Make", _MAPS) | named("Set.Make", _SETS)
BY_TYPE = {
    "Map.Make.empty": _starting(lambda empty: lambda m: empty(m)),
    "Set.Make.empty": _starting(lambda empty: lambda m: empty(m)),
    "Map.Make.singleton": _starting(lambda empty: lambda m, k, x: empty(m).having([(k, x)])),
    "Set.Make.singleton": _starting(lambda empty: lambda m, k: empty(m).having([(k, k)])),
    "Map.Make.of_seq": _starting(lambda empty: lambda m, s: _bind(m, empty(m), drain(m, s))),
    "Set.Make.of_seq": _starting(lambda empty: lambda m, s: _insert(m, empty(m), drain(m, s))),
    "Set.Make.of_list": _starting(lambda empty: lambda m, xs: _insert(m, empty(m), listed(m, xs))),
}
