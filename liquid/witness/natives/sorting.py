"""Sorting. A comparison may have effects or be no order, so it is called just as OCaml calls it."""

from __future__ import annotations

from collections.abc import Callable

from liquid.witness.machine import Machine
from liquid.witness.values import UNSPECIFIED, Function, Value, Vector

_INSERTION = 5  # the longest run that `Array.stable_sort` does not split


def heap_sort(m: Machine, order: Function, array: Vector) -> None:
    """`Array.sort`, on a ternary heap."""

    def largest_child(size: int, parent: int) -> int | None:
        child = 3 * parent + 1
        for other in range(child + 1, min(3 * parent + 4, size)):
            if m.apply(order, array[child], array[other]) < 0:
                child = other
        return child if child < size else None

    m.writes += 1
    for root in range((len(array) + 1) // 3 - 1, -1, -1):
        hole, item = root, array[root]
        while (child := largest_child(len(array), hole)) and m.apply(order, array[child], item) > 0:
            array[hole], hole = array[child], child
        array[hole] = item
    for size in range(len(array) - 1, 1, -1):
        hole, item = 0, array[size]
        array[size] = array[0]
        while child := largest_child(size, hole):
            array[hole], hole = array[child], child
        while hole and m.apply(order, array[(hole - 1) // 3], item) < 0:
            array[hole], hole = array[(hole - 1) // 3], (hole - 1) // 3
        array[hole] = item
    if len(array) > 1:
        array[0], array[1] = array[1], array[0]


def merge_sort(m: Machine, order: Function, array: Vector) -> None:
    """`Array.stable_sort`"""

    def arranged(items: list[Value]) -> list[Value]:
        if len(items) > _INSERTION:
            second = arranged(items[len(items) // 2 :])
            return merge(m, order, arranged(items[: len(items) // 2]), second)
        result: list[Value] = []
        for item in items:
            place = len(result)
            while place and m.apply(order, result[place - 1], item) > 0:
                place -= 1
            result.insert(place, item)
        return result

    # OCaml sorts in place, which a comparison could see or spoil.
    items, array[:] = list(array), [UNSPECIFIED] * len(array)
    with m.undisturbed():
        result = arranged(items)
    array[:] = result
    m.writes += 1


def merge(
    m: Machine, order: Function, left: list[Value], right: list[Value], upward: bool = True
) -> list[Value]:
    result, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if (m.apply(order, left[i], right[j]) <= 0) == upward:
            result.append(left[i])
            i += 1
        else:
            result.append(right[j])
            j += 1
    return result + left[i:] + right[j:]


def list_sort(m: Machine, order: Function, items: list[Value], upward: bool = True) -> list[Value]:
    """`List.stable_sort`, which sorts the halves the other way round and merges them reversed."""

    def ordered(x: Value, y: Value) -> bool:
        return bool(m.apply(order, x, y) <= 0) == upward

    if len(items) > 3:
        half = len(items) // 2
        left = list_sort(m, order, items[:half], not upward)
        right = list_sort(m, order, items[half:], not upward)
        return merge(m, order, left, right, not upward)[::-1]
    if len(items) < 3:
        return items if len(items) < 2 or ordered(*items) else items[::-1]
    x, y, z = items
    if ordered(x, y):
        return [x, y, z] if ordered(y, z) else [x, z, y] if ordered(x, z) else [z, x, y]
    return [y, x, z] if ordered(x, z) else [y, z, x] if ordered(y, z) else [z, y, x]


def sort_uniq(
    order: Callable[[Value, Value], int], items: list[Value], direction: int = 1
) -> list[Value]:
    """`List.sort_uniq`. Which of two equivalent elements stays depends on the steps taken."""

    def placed(x: Value, y: Value, tie: Value) -> list[Value]:
        sign = direction * order(x, y)
        return [tie] if sign == 0 else [x, y] if sign < 0 else [y, x]

    if len(items) > 3:
        half, i, j, merged = len(items) // 2, 0, 0, []
        left = sort_uniq(order, items[:half], -direction)
        right = sort_uniq(order, items[half:], -direction)
        while i < len(left) and j < len(right):
            sign = -direction * order(left[i], right[j])
            merged.append(left[i] if sign <= 0 else right[j])
            i, j = i + (sign <= 0), j + (sign >= 0)
        return (merged + left[i:] + right[j:])[::-1]
    if len(items) < 3:
        return items if len(items) < 2 else placed(items[0], items[1], items[0])
    x, y, z = items
    first = direction * order(x, y)
    if first == 0:
        return placed(y, z, y)
    low, high = (x, y) if first < 0 else (y, x)
    second = direction * order(high, z)
    if second <= 0:
        return [low, high, z] if second else [low, high]
    return [*placed(low, z, low), high]
