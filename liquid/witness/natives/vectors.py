"""Arrays, and what strings and bytes have in common with them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from liquid.logic import terms
from liquid.witness.comparison import same
from liquid.witness.identity import identical
from liquid.witness.machine import Machine, term_of
from liquid.witness.natives import named, sorting
from liquid.witness.natives.basics import concatenate, listed
from liquid.witness.natives.sequences import drain, sequence
from liquid.witness.notation import integer_text
from liquid.witness.values import NOTHING, Function, Native, Symbolic, Value, Vector, linked, some

OUT_OF_BOUNDS = "index out of bounds"


def check_index(
    m: Machine, index: int, length: int, width: int = 1, complaint: str | None = OUT_OF_BOUNDS
) -> None:
    if not (m.at_most(0, index) and m.at_most(index, length, width)):
        m.reject(f"the index is {integer_text(index)} and the length is {length:d}", complaint)


def check_count(m: Machine, size: int, complaint: str | None) -> None:
    if not m.at_most(0, size):
        m.reject(f"the size is {integer_text(size)}", complaint)


def check_size(m: Machine, size: int, complaint: str | None) -> None:
    check_count(m, size, complaint)
    m.allocate(size)


def check_range(m: Machine, length: int, start: int, count: int, complaint: str | None) -> slice:
    if not (m.at_most(0, start) and m.at_most(0, count) and start + count <= length):
        position, size = integer_text(start), integer_text(count)
        m.reject(
            f"the range starts at {position} and has size {size}, in a length of {length:d}",
            complaint,
        )
    if m.tracing and Symbolic in (type(start), type(count), type(length)):
        m.claim(terms.at_most(terms.add(term_of(start), term_of(count)), term_of(length)))
    m.allocate(count)
    return slice(start, start + count)


def get(m: Machine, vector: Vector, index: int) -> Value:
    if m.tracing or not 0 <= index < len(vector):
        check_index(m, index, vector.length)
    return vector[index]


def put(m: Machine, vector: Vector, index: int, value: Value) -> None:
    if m.tracing or not 0 <= index < len(vector):
        check_index(m, index, vector.length)
    vector[index] = value
    m.writes += 1


def sized(kind: type[Vector], items: Iterable[Value], size: int | None) -> Vector:
    result = kind(items)
    if type(size) is Symbolic:
        result.size = size
    return result


def shared(kind: type[Vector], complaints: dict[str, str]) -> dict[str, Native]:
    """The natives of any kind of vector. `complaints` has OCaml's message for each that fails."""

    def make(m: Machine, size: int, value: Value) -> Vector:
        check_size(m, size, complaints["make"])
        return sized(kind, [value] * size, size)

    def init(m: Machine, size: int, f: Function) -> Vector:
        check_size(m, size, complaints["init"])
        return sized(kind, [m.apply(f, index) for index in range(size)], size)

    def sub(m: Machine, vector: Vector, start: int, count: int) -> Vector:
        part = check_range(m, vector.length, start, count, complaints["sub"])
        return sized(kind, vector[part], count)

    def fill(m: Machine, vector: Vector, start: int, count: int, value: Value) -> None:
        part = check_range(m, vector.length, start, count, complaints["fill"])
        vector[part] = [value] * count
        m.writes += 1

    def copy(m: Machine, vector: Vector) -> Vector:
        m.allocate(len(vector))
        return sized(kind, vector, vector.size)

    return {
        "length": lambda m, vector: vector.length,
        "get unsafe_get": get,
        "set unsafe_set": put,
        "make": make,
        "init": init,
        "sub sub_string unsafe_sub": sub,
        "fill unsafe_fill": fill,
        "blit unsafe_blit": blitter(complaints["blit"]),
        "copy of_string to_string": copy,
        "append cat": concatenate,
        "iter": lambda m, f, a: consume(m.apply(f, x) for x in each(m, a)),
        "iteri": lambda m, f, a: consume(m.apply(f, i, x) for i, x in enumerate(each(m, a))),
        "map": lambda m, f, a: sized(kind, [m.apply(f, x) for x in a], a.size),
        "mapi": lambda m, f, a: sized(kind, [m.apply(f, i, x) for i, x in enumerate(a)], a.size),
        "fold_left": lambda m, f, start, a: fold(m, f, start, each(m, a)),
        "fold_right": lambda m, f, a, start: fold_right(m, f, zip(reversed(a)), start),
        "for_all": lambda m, f, a: all(m.apply(f, x) for x in a),
        "exists": lambda m, f, a: any(m.apply(f, x) for x in a),
        "to_seq": lambda m, a: sequence(a),
        "to_seqi": lambda m, a: sequence(a, lambda index, item: (index, item)),
        "of_seq": lambda m, items: kind(drain(m, items)),
    }


def each(m: Machine, vector: Vector) -> Iterator[Value]:
    """Iterates, noting whether the vector is empty as a branch that Z3 can negate."""
    m.branch(">", vector.length, 0, len(vector) > 0, m.site)
    return iter(vector)


def blitter(complaint: str) -> Native:
    def blit(m: Machine, source: Vector, start: int, target: Vector, at: int, count: int) -> None:
        part = check_range(m, source.length, start, count, complaint)
        target[check_range(m, target.length, at, count, complaint)] = source[part]
        m.writes += 1

    return blit


def consume(items: Iterable[Value]) -> None:
    for _ in items:
        pass


def fold(m: Machine, f: Function, result: Value, items: Iterable[Value]) -> Value:
    for item in items:
        result = m.apply(f, result, item)
    return result


def fold_right(m: Machine, f: Function, rows: Iterable[Iterable[Value]], result: Value) -> Value:
    """Folds in the order given, passing each row's values before the accumulator."""
    for row in rows:
        result = m.apply(f, *row, result)
    return result


def first(results: Iterable[Value]) -> Value:
    """The first option that is not None."""
    return next((result for result in results if result.args), NOTHING)


def searches(elements: Callable[[Machine, Value], Iterable[Value]]) -> dict[str, Native]:
    """The natives of `SEARCHES` for a collection that yields its elements so."""

    def adapted(search: Native) -> Native:
        return lambda m, f, collection: search(m, f, elements(m, collection))

    return {name: adapted(search) for name, search in SEARCHES.items()}


def _matrix(m: Machine, rows: int, columns: int, value: Value) -> Vector:
    check_size(m, rows, "Array.make" if columns >= 0 else None)
    m.branch(">", rows, 0, rows > 0, m.site)
    if rows:
        check_size(m, columns, None)
        m.allocate(rows * (columns + 16))
    m.insist(columns >= 0)  # with no rows, that fails only from OCaml 5.2 on
    return sized(Vector, [sized(Vector, [value] * columns, columns) for _ in range(rows)], rows)


def _init_matrix(m: Machine, rows: int, columns: int, f: Function) -> Vector:
    matrix = _matrix(m, rows, columns, None) if rows else Vector()
    check_size(m, columns, None)
    for i, row in enumerate(matrix):
        row[:] = [m.apply(f, i, j) for j in range(columns)]
    return matrix


def _update(m: Machine, array: Vector, image: Callable[[int, Value], Value]) -> None:
    for index, item in enumerate(array):
        put(m, array, index, image(index, item))


def _shuffle(m: Machine, random: Function, array: Vector) -> None:
    for last in range(len(array) - 1, 0, -1):
        other = m.apply(random, last + 1)
        check_index(m, other, last + 1, complaint=None)
        array[last], array[other] = array[other], array[last]
        m.writes += 1


def _floats(m: Machine, size: int) -> Vector:
    check_size(m, size, "Array.create_float")
    return sized(Vector, [m.uninitialised("Array.create_float", 0.0)] * size, size)


def _pairs(m: Machine, a: Vector, b: Vector, complaint: str) -> Iterator[tuple[Value, Value]]:
    if not (m.at_most(a.length, b.length) and m.at_most(b.length, a.length)):
        m.reject(f"the lengths are {len(a)} and {len(b)}", f"Array.{complaint}")
    return zip(a, b, strict=True)


def _concat(m: Machine, arrays: Value) -> Vector:
    parts = listed(m, arrays)
    m.allocate(sum(map(len, parts)))
    return Vector([item for part in parts for item in part])


def _to_list(m: Machine, array: Vector) -> Value:
    m.spend(len(array) // 4)
    return linked(array)


# Each takes a callback, and anything that yields the elements.
SEARCHES: dict[str, Native] = {
    "find_opt": lambda m, f, xs: first(some(x) for x in xs if m.apply(f, x)),
    "find_index": lambda m, f, xs: first(some(i) for i, x in enumerate(xs) if m.apply(f, x)),
    "find_map": lambda m, f, xs: first(m.apply(f, x) for x in xs),
    "find_mapi": lambda m, f, xs: first(m.apply(f, *each) for each in enumerate(xs)),
}
_UNEQUAL = ": arrays must have the same length"

NATIVES = named(
    "Array",
    shared(Vector, {name: f"Array.{name}" for name in ("make", "init", "sub", "fill", "blit")})
    | SEARCHES
    | {
        "make_matrix create_matrix": _matrix,
        "create_float": _floats,
        "concat": _concat,
        "to_list": _to_list,
        "of_list": lambda m, items: sized(Vector, listed(m, items), getattr(items, "size", None)),
        "mem": lambda m, x, a: any(same(m, y, x) for y in a),
        "memq": lambda m, x, a: any(identical(m, x, y) for y in a),
        "init_matrix": _init_matrix,
        "shuffle": _shuffle,
        "map_inplace": lambda m, f, a: _update(m, a, lambda _, x: m.apply(f, x)),
        "mapi_inplace": lambda m, f, a: _update(m, a, lambda index, x: m.apply(f, index, x)),
        "iter2": lambda m, f, a, b: consume(
            m.apply(f, *pair) for pair in _pairs(m, a, b, "iter2" + _UNEQUAL)
        ),
        "map2": lambda m, f, a, b: Vector(
            [m.apply(f, *pair) for pair in _pairs(m, a, b, "map2" + _UNEQUAL)]
        ),
        "for_all2": lambda m, f, a, b: all(m.apply(f, *p) for p in _pairs(m, a, b, "for_all2")),
        "exists2": lambda m, f, a, b: any(m.apply(f, *p) for p in _pairs(m, a, b, "exists2")),
        "combine": lambda m, a, b: Vector(_pairs(m, a, b, "combine")),
        "split": lambda m, a: (Vector([x for x, _ in a]), Vector([y for _, y in a])),
        "sort": sorting.heap_sort,
        "stable_sort fast_sort": sorting.merge_sort,
    },
)
NATIVES["Array.create"] = NATIVES["Array.make"]
