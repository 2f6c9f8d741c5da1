"""Maps and sets. A set's values are its keys.

Where OCaml's code passes two recursive calls as operands, the right one comes first here too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from liquid.typed.types import Arrow, Type, expand, result_after
from liquid.witness.comparison import compare
from liquid.witness.functors import member
from liquid.witness.identity import identical
from liquid.witness.machine import Machine
from liquid.witness.natives import named, sorting, trees
from liquid.witness.natives.basics import found, listed
from liquid.witness.natives.sequences import drain, sequence
from liquid.witness.natives.trees import Node, Order, Pair, Tree
from liquid.witness.natives.vectors import consume, fold_right
from liquid.witness.values import NOTHING, Abandon, Data, Function, Native, Value, linked, some

_LONGEST_ADDED = 5  # `Set.of_list` sorts a longer list first


class Sorted:
    def __init__(self, order: Order, tree: Tree = None) -> None:
        self.order = order
        self.tree = tree

    def __len__(self) -> int:
        return sum(1 for _ in trees.pairs(self.tree))

    def having(self, tree: Tree) -> Sorted:
        return self if tree is self.tree else Sorted(self.order, tree)

    def updated(self, key: Value, change: Callable[[Pair | None], Pair | None]) -> Sorted:
        return self.having(trees.update(self.order, key, change, self.tree))

    def pairs(self, m: Machine) -> list[Pair]:
        pairs = list(trees.pairs(self.tree))
        m.spend(len(pairs) // 2)
        return pairs

    def keys(self, m: Machine) -> list[Value]:
        return [key for key, _ in self.pairs(m)]


def _order(m: Machine, given: Function | None) -> Order:
    def order(x: Value, y: Value) -> int:
        m.spend(1)
        sign: int = compare(m, x, y) if given is None else m.apply(given, x, y)
        return sign

    return order


def _value(pair: Pair | None) -> Data:
    return some(pair[1]) if pair else NOTHING


def _pair(key: Value, option: Data) -> Pair | None:
    return (key, option.args[0]) if option.args else None


def _find(m: Machine, key: Value, whole: Sorted) -> Data:
    return _value(trees.find(whole.order, key, whole.tree))


def _common(
    item: Callable[[Pair], Value], args: Callable[[Pair], Iterable[Value]]
) -> dict[str, Native]:
    """`item` is what the module gives out for a pair, and `args` what it passes to a function."""

    def tests(m: Machine, f: Function, whole: Sorted) -> Iterable[bool]:
        return (m.apply(f, *args(pair)) for pair in trees.from_the_root(whole.tree))

    def partition(m: Machine, f: Function, whole: Sorted) -> tuple[Sorted, ...]:
        sides = trees.partition(whole.tree, lambda pair: m.apply(f, *args(pair)))
        return tuple([Sorted(whole.order, side) for side in sides])

    def end(which: Callable[[Node], Pair]) -> Native:
        return lambda m, whole: some(item(which(whole.tree))) if whole.tree else NOTHING

    least, greatest = end(trees.least), end(trees.greatest)
    return {
        "is_empty": lambda m, whole: not whole.tree,
        "cardinal": lambda m, whole: len(whole.pairs(m)),
        "mem": lambda m, key, whole: bool(_find(m, key, whole).args),
        "find": lambda m, key, whole: found(_find(m, key, whole)),
        "find_opt": _find,
        "remove": lambda m, key, whole: whole.updated(key, lambda _: None),
        "iter": lambda m, f, whole: consume(m.apply(f, *args(p)) for p in trees.pairs(whole.tree)),
        "for_all": lambda m, f, whole: all(tests(m, f, whole)),
        "exists": lambda m, f, whole: any(tests(m, f, whole)),
        "filter": lambda m, f, whole: whole.having(
            trees.rebuild(whole.tree, lambda pair: pair if m.apply(f, *args(pair)) else None)
        ),
        "partition": partition,
        "bindings elements": lambda m, whole: linked(list(map(item, whole.pairs(m)))),
        "min_binding min_elt choose": lambda m, whole: found(least(m, whole)),
        "max_binding max_elt": lambda m, whole: found(greatest(m, whole)),
        "min_binding_opt min_elt_opt choose_opt": least,
        "max_binding_opt max_elt_opt": greatest,
        "to_seq": lambda m, whole: sequence(whole.pairs(m), lambda _, pair: item(pair)),
    }


def _kept(m: Machine, old: Value, new: Value, harmless: Callable[[], bool]) -> bool:
    """OCaml keeps a node whose contents are physically the same. If that is not known, and it is
    `harmless` to take them for different, they are."""
    try:
        return identical(m, old, new)
    except Abandon:
        m.insist(harmless())
        return False


# Maps


def _update(m: Machine, key: Value, change: Callable[[Data], Data], whole: Sorted) -> Sorted:
    def changed(old: Pair | None) -> Pair | None:
        new = _pair(key, change(_value(old)))
        if old and new and _kept(m, old[1], new[1], lambda: compare(m, old[0], key) == 0):
            return old
        return new

    return whole.updated(key, changed)


def _bind(m: Machine, whole: Sorted, pairs: Iterable[Pair]) -> Sorted:
    for key, value in pairs:
        whole = _add(m, key, value, whole)
    return whole


def _add(m: Machine, key: Value, value: Value, whole: Sorted) -> Sorted:
    return _update(m, key, lambda _: some(value), whole)


def _mapped(whole: Sorted, image: Callable[[Value, Value], Value]) -> Sorted:
    def mapped(tree: Tree) -> Tree:
        if not tree:
            return None
        left, (key, value), right, height = tree
        return Node(mapped(left), (key, image(key, value)), mapped(right), height)

    return whole.having(mapped(whole.tree))


def _halves(order: Order, a: Tree, b: Tree) -> tuple[Value, tuple[Value, ...], tuple[Value, ...]]:
    """The key at the root of the higher tree, and each tree as what is below, at and above it."""
    if a and a.height >= trees.height(b):
        return a.pair[0], a[:3], trees.split(order, a.pair[0], b)
    assert b
    return b.pair[0], trees.split(order, b.pair[0], a), b[:3]


def _merge(m: Machine, f: Function, first: Sorted, second: Sorted) -> Sorted:
    def merge(a: Tree, b: Tree) -> Tree:
        if not (a or b):
            return None
        key, (a_left, x, a_right), (b_left, y, b_right) = _halves(first.order, a, b)
        right, pair = merge(a_right, b_right), _pair(key, m.apply(f, key, _value(x), _value(y)))
        return trees.join_if(merge(a_left, b_left), pair, right)

    return Sorted(first.order, merge(first.tree, second.tree))


def _union_of_maps(m: Machine, f: Function, first: Sorted, second: Sorted) -> Sorted:
    def union(a: Tree, b: Tree) -> Tree:
        if not (a and b):
            return a or b
        key, (a_left, x, a_right), (b_left, y, b_right) = _halves(first.order, a, b)
        left, right = union(a_left, b_left), union(a_right, b_right)
        pair = _pair(key, m.apply(f, key, x[1], y[1])) if x and y else x or y
        return trees.join_if(left, pair, right)

    return Sorted(first.order, union(first.tree, second.tree))


# Sets


def _added(order: Order, key: Value, tree: Tree) -> Tree:
    return trees.update(order, key, lambda old: old or (key, key), tree)


def _insert(whole: Sorted, keys: Iterable[Value]) -> Sorted:
    for key in keys:
        whole = whole.having(_added(whole.order, key, whole.tree))
    return whole


def _of_list(m: Machine, empty: Sorted, items: Data) -> Sorted:
    keys = listed(m, items)
    if len(keys) <= _LONGEST_ADDED:
        return _insert(empty, keys)
    distinct = sorting.sort_uniq(empty.order, keys)
    return empty.having(trees.of_sorted([(key, key) for key in distinct]))


def _union(order: Order, a: Tree, b: Tree) -> Tree:
    if not (a and b):
        return a or b
    higher, lower = (a, b) if a.height >= b.height else (b, a)
    if lower.height == 1:
        return _added(order, lower.pair[0], higher)
    _, (a_left, _, a_right), (b_left, _, b_right) = _halves(order, a, b)
    right = _union(order, a_right, b_right)
    return trees.join(_union(order, a_left, b_left), higher.pair, right)


def _sift(order: Order, a: Tree, b: Tree, shared: bool) -> Tree:
    """The keys of `a` that are `shared` with `b`, or those that are not."""
    if not (a and b):
        return None if shared else a
    below, twin, above = trees.split(order, a.pair[0], b)
    right = _sift(order, a.right, above, shared)
    pair = a.pair if bool(twin) == shared else None
    return trees.join_if(_sift(order, a.left, below, shared), pair, right)


def _subset(order: Order, a: Tree, b: Tree) -> bool:
    if not (a and b):
        return not a
    sign = order(a.pair[0], b.pair[0])
    if sign == 0:
        return _subset(order, a.left, b.left) and _subset(order, a.right, b.right)
    if sign < 0:
        return _subset(order, a._replace(right=None), b.left) and _subset(order, a.right, b)
    return _subset(order, a._replace(left=None), b.right) and _subset(order, a.left, b)


def _disjoint(m: Machine, first: Sorted, second: Sorted) -> bool:
    """OCaml skips the comparisons for a subtree that the two share."""

    def disjoint(a: Tree, b: Tree) -> bool:
        if not (a and b):
            return True
        m.insist(first.order(a.pair[0], a.pair[0]) == 0)
        below, twin, above = trees.split(first.order, a.pair[0], b)
        return not twin and disjoint(a.left, below) and disjoint(a.right, above)

    with m.undisturbed():
        return disjoint(first.tree, second.tree)


def _map_set(m: Machine, f: Function, whole: Sorted, element: Type) -> Sorted:
    order = whole.order

    def image(pair: Pair) -> Pair:
        key = m.apply(f, pair[0])
        return pair if identical(m, pair[0], key, type=element) else (key, key)

    def glue(left: Tree, pair: Pair | None, right: Tree) -> Tree:
        assert pair
        if (not left or order(trees.greatest(left)[0], pair[0]) < 0) and (
            not right or order(pair[0], trees.least(right)[0]) < 0
        ):
            return trees.join(left, pair, right)
        return _union(order, left, _added(order, pair[0], right))

    return whole.having(trees.rebuild(whole.tree, image, glue))


def _mapping_set(type: Type) -> Native:
    arrow = expand(type)
    assert isinstance(arrow, Arrow)
    element = result_after(arrow.param, 1)
    return lambda m, f, whole: _map_set(m, f, whole, element)


def _compare(m: Machine, left: Sorted, right: Sorted) -> int:
    xs, ys = left.keys(m), right.keys(m)
    for x, y in zip(xs, ys, strict=False):
        if sign := left.order(x, y):
            return sign
    return compare(m, len(xs), len(ys))


def _starting(make: Callable[[Callable[[Machine], Sorted]], Native]) -> Callable[[Type], Native]:
    """Makes a native that starts from an empty map or set, whose order it finds by its type."""
    return lambda type: make(lambda m: Sorted(_order(m, member(m, type, "compare"))))


_MAPS: dict[str, Native] = {
    **_common(lambda pair: (pair[0], pair[1]), lambda pair: pair),
    "add": _add,
    "update": lambda m, key, f, whole: _update(m, key, lambda old: m.apply(f, old), whole),
    "fold": lambda m, f, whole, start: fold_right(m, f, trees.pairs(whole.tree), start),
    "map": lambda m, f, whole: _mapped(whole, lambda _, x: m.apply(f, x)),
    "mapi": lambda m, f, whole: _mapped(whole, lambda key, x: m.apply(f, key, x)),
    "filter_map": lambda m, f, whole: whole.having(
        trees.rebuild(whole.tree, lambda pair: _pair(pair[0], m.apply(f, *pair)))
    ),
    "merge": _merge,
    "union": _union_of_maps,
    "add_seq": lambda m, pairs, whole: _bind(m, whole, drain(m, pairs)),
}
_SETS: dict[str, Native] = {
    **_common(lambda pair: pair[0], lambda pair: pair[:1]),
    "add": lambda m, key, whole: _insert(whole, [key]),
    "fold": lambda m, f, whole, start: fold_right(m, f, zip(whole.keys(m)), start),
    "union": lambda m, a, b: a.having(_union(a.order, a.tree, b.tree)),
    "inter": lambda m, a, b: a.having(_sift(a.order, a.tree, b.tree, shared=True)),
    "diff": lambda m, a, b: a.having(_sift(a.order, a.tree, b.tree, shared=False)),
    "subset": lambda m, a, b: _subset(a.order, a.tree, b.tree),
    "disjoint": _disjoint,
    "compare": _compare,
    "equal": lambda m, a, b: _compare(m, a, b) == 0,
    "add_seq": lambda m, keys, whole: _insert(whole, drain(m, keys)),
}

NATIVES = named("Map.Make", _MAPS) | named("Set.Make", _SETS)
BY_TYPE = {
    "Set.Make.map": _mapping_set,
    "Map.Make.empty": _starting(lambda empty: lambda m: empty(m)),
    "Set.Make.empty": _starting(lambda empty: lambda m: empty(m)),
    "Map.Make.singleton": _starting(lambda empty: lambda m, k, x: _add(m, k, x, empty(m))),
    "Set.Make.singleton": _starting(lambda empty: lambda m, k: _insert(empty(m), [k])),
    "Map.Make.of_seq": _starting(lambda empty: lambda m, s: _bind(m, empty(m), drain(m, s))),
    "Set.Make.of_seq": _starting(lambda empty: lambda m, s: _insert(empty(m), drain(m, s))),
    "Set.Make.of_list": _starting(lambda empty: lambda m, xs: _of_list(m, empty(m), xs)),
}
