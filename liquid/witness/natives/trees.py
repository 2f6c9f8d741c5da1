"""The height-balanced trees behind maps and sets.

They take the shapes that OCaml's take, which have not changed from 4.13 to 5.3. A shape decides
which keys are compared and in what order functions are called, and both show when the comparison is
no order or a function has effects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from liquid.witness.values import Value

Order = Callable[[Value, Value], int]
Pair = tuple[Value, Value]
_SLACK = 2  # by which the heights of two siblings may differ


class Node(NamedTuple):
    left: Tree
    pair: Pair  # a key and its value
    right: Tree
    height: int


Tree = Node | None


def height(tree: Tree) -> int:
    return tree.height if tree else 0


def node(left: Tree, pair: Pair, right: Tree) -> Node:
    return Node(left, pair, right, 1 + max(height(left), height(right)))


def _balanced(left: Tree, pair: Pair, right: Tree) -> Node:
    if left and left.height > height(right) + _SLACK:
        outer, top, inner, _ = left
        if not inner or height(outer) >= inner.height:
            return node(outer, top, node(inner, pair, right))
        return node(node(outer, top, inner.left), inner.pair, node(inner.right, pair, right))
    if right and right.height > height(left) + _SLACK:
        inner, top, outer, _ = right
        if not inner or height(outer) >= inner.height:
            return node(node(left, pair, inner), top, outer)
        return node(node(left, pair, inner.left), inner.pair, node(inner.right, top, outer))
    return node(left, pair, right)


def join(left: Tree, pair: Pair, right: Tree) -> Node:
    """Joins trees of any heights around a pair."""
    if right and (not left or right.height > left.height + _SLACK):
        return _balanced(join(left, pair, right.left), right.pair, right.right)
    if left and (not right or left.height > right.height + _SLACK):
        return _balanced(left.left, left.pair, join(left.right, pair, right))
    return node(left, pair, right)


def concat(left: Tree, right: Tree, glue: Callable[[Tree, Pair, Tree], Node] = join) -> Tree:
    return glue(left, least(right), _without_least(right)) if left and right else left or right


def join_if(left: Tree, pair: Pair | None, right: Tree) -> Tree:
    return join(left, pair, right) if pair else concat(left, right)


def least(tree: Node) -> Pair:
    return least(tree.left) if tree.left else tree.pair


def greatest(tree: Node) -> Pair:
    return greatest(tree.right) if tree.right else tree.pair


def _without_least(tree: Node) -> Tree:
    return _balanced(_without_least(tree.left), tree.pair, tree.right) if tree.left else tree.right


def pairs(tree: Tree) -> Iterator[Pair]:
    if tree:
        yield from pairs(tree.left)
        yield tree.pair
        yield from pairs(tree.right)


def from_the_root(tree: Tree) -> Iterator[Pair]:
    if tree:
        yield tree.pair
        yield from from_the_root(tree.left)
        yield from from_the_root(tree.right)


def find(order: Order, key: Value, tree: Tree) -> Pair | None:
    while tree and (sign := order(key, tree.pair[0])):
        tree = tree.left if sign < 0 else tree.right
    return tree.pair if tree else None


def update(
    order: Order, key: Value, change: Callable[[Pair | None], Pair | None], tree: Tree
) -> Tree:
    """Changes the pair at a key. Returns the same tree if `change` returns its argument."""
    if not tree:
        new = change(None)
        return node(None, new, None) if new else None
    left, pair, right, _ = tree
    sign = order(key, pair[0])
    if sign == 0:
        new = change(pair)
        if new is None:
            return concat(left, right, _balanced)
        return tree if new is pair else node(left, new, right)
    if sign < 0:
        left = update(order, key, change, left)
    else:
        right = update(order, key, change, right)
    return tree if left is tree.left and right is tree.right else _balanced(left, pair, right)


def split(order: Order, key: Value, tree: Tree) -> tuple[Tree, Pair | None, Tree]:
    if not tree:
        return None, None, None
    left, pair, right, _ = tree
    sign = order(key, pair[0])
    if sign == 0:
        return left, pair, right
    below, found, above = split(order, key, left if sign < 0 else right)
    if sign < 0:
        return below, found, join(above, pair, right)
    return join(left, pair, below), found, above


def rebuild(
    tree: Tree,
    change: Callable[[Pair], Pair | None],
    glue: Callable[[Tree, Pair | None, Tree], Tree] = join_if,
) -> Tree:
    """In increasing order. A subtree in which nothing changes is kept."""
    if not tree:
        return None
    left, pair = rebuild(tree.left, change, glue), change(tree.pair)
    right = rebuild(tree.right, change, glue)
    if left is tree.left and pair is tree.pair and right is tree.right:
        return tree
    return glue(left, pair, right)


def partition(tree: Tree, holds: Callable[[Pair], bool]) -> tuple[Tree, Tree]:
    if not tree:
        return None, None
    (left_in, left_out), kept = partition(tree.left, holds), holds(tree.pair)
    right_in, right_out = partition(tree.right, holds)
    return (
        join_if(left_in, tree.pair if kept else None, right_in),
        join_if(left_out, None if kept else tree.pair, right_out),
    )


def of_sorted(items: Sequence[Pair]) -> Tree:
    if not items:
        return None
    half = len(items) // 2
    return node(of_sorted(items[:half]), items[half], of_sorted(items[half + 1 :]))
