"""The part of the heap that a loop or a function works on, as far as its code can name that."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.effects import (
    ANYTHING,
    RAISES,
    Effect,
    Place,
    elements_of,
    may_touch,
    may_write,
)
from liquid.core.walk import free_variables
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import blank, load
from liquid.refine.heap.objects import cell_name, has_invariant, key_of, look, may_alias, object_of
from liquid.refine.heap.segments import element_shape
from liquid.refine.relations import cells_of
from liquid.refine.state import State
from liquid.refine.types import OPAQUE, Cell, Data, Tuple, Value, subjects
from liquid.typed import types as ml
from liquid.typed.tree import Binder
from liquid.typed.types import Type, representation

MAX_CELLS, MAX_SEQUENCES, MAX_CAPTURED = 12, 4, 24
_SEQUENCES = (ml.ARRAY, ml.STRING, ml.BYTES, ml.LIST)


class Root(Record):
    value: Value
    type: Type
    name: str
    place: Place | None = None  # of its elements, if it is an array that has no other name


class Footprint(Record):
    """An object that is `lent` stays unpacked on the way in and out, so κs carry its invariant."""

    objects: Sequence[Tuple] = ()
    cells: Sequence[Cell] = ()
    written: Sequence[Cell] = ()
    lent: Sequence[Tuple] = ()
    sequences: Sequence[Data] = ()
    places: Sequence[Place | None] = ()  # of each sequence's elements
    names: dict[Cell, str] = {}

    @property
    def lent_keys(self) -> list[Cell]:
        return [key_of(each) for each in self.lent]

    def load(self, g: Generator, state: State) -> State:
        for cell in self.cells:
            state = load(g, cell, self.names.get(cell, ""), state)
        for record in self.objects:
            state = look(g, record, "", state)
        return state

    def at(self, formal: Value, actual: Value, named: bool) -> Footprint:
        """The same parts of other arguments. Two parameters may be given one object."""
        found: dict[Any, Any] = {}
        pairs = [(formal, actual)]
        for own, other in pairs:
            found[own] = other
            if isinstance(own, Tuple) and isinstance(other, Tuple):
                pairs += zip(own.items, other.items, strict=True)
        parts = self.objects, self.cells, self.written, self.lent, self.sequences
        objects, cells, written, lent, sequences = [[found.get(e, e) for e in own] for own in parts]
        names = {found.get(cell, cell): name for cell, name in self.names.items() if named}
        return Footprint(objects, cells, written, lent, sequences, self.places, names)


def blanks(g: Generator, cells: Iterable[Cell]) -> Tuple:
    return Tuple(tuple([blank(g, cell) for cell in cells]))


def held(cells: Iterable[Cell], state: State) -> Tuple:
    return Tuple(tuple([state.heap[cell].value for cell in cells]))


def footprint(
    g: Generator,
    roots: Sequence[Root],
    effects: Collection[Effect],
    lends: bool,
    has_invariant: Callable[[Generator, Tuple], bool] = has_invariant,
) -> Footprint:
    """The cells among the roots that the effects name, and all the cells of those objects that
    have an invariant. If the code `lends`, it gets each object that it alone can look at."""
    parts = [part for root in roots for part in _parts(root)]
    explicit = [each for each in effects if each is not ANYTHING]
    objects: dict[Cell, Tuple] = {}
    cells: dict[Cell, str] = {}
    sequences: dict[Data, Place | None] = {}
    for part in parts:
        if isinstance(value := part.value, Tuple) and len(cells) < MAX_CELLS:
            record = object_of(g, value)
            touched = [cell for cell in cells_of(value) if may_touch(explicit, cell.place)]
            wanted = cells_of(record) if touched and has_invariant(g, record) else touched
            cells |= {cell: cell_name(cell, part.name) for cell in wanted}
            objects |= {key_of(record): record} if touched else {}
        elif isinstance(value, Data) and g.encoding.segments and len(sequences) < MAX_SEQUENCES:
            place = None if value.decl is ml.LIST else part.place or elements_of(part.type)
            sequences |= {value: place} if subjects(element_shape(g, value), "") else {}
    written = [cell for cell in cells if may_write(effects, cell.place)]
    lent = [
        record
        for record in (objects.values() if lends and ANYTHING not in effects else ())
        if has_invariant(g, record)
        and not any(other is not record and may_alias(other, record) for other in objects.values())
        and (RAISES not in effects or any(cell in written for cell in cells_of(record)))
    ]
    places = [*sequences.values()]
    return Footprint([*objects.values()], [*cells], written, lent, [*sequences], places, cells)


def captured(g: Generator, nodes: Iterable[core.Expr]) -> list[Binder]:
    """The variables with mutable data that the code names, itself or by the functions it names."""
    return captured_by(g, free_variables(nodes))


def captured_by(g: Generator, named: Iterable[Binder]) -> list[Binder]:
    def inside(name: Binder) -> Sequence[Binder]:
        if name in g.captured or name not in g.program.functions:
            return g.captured.get(name, ())
        return free_variables([g.program.functions[name]])

    names = reachable(named, inside)
    roots = {name: Root(g.plain(name) or OPAQUE, name.type, "") for name in names}
    return [name for name, root in roots.items() if matters(g, root)][:MAX_CAPTURED]


def matters(g: Generator, root: Root) -> bool:
    return any(g.encoding.segments or isinstance(part.value, Tuple) for part in _parts(root))


def roots_of(g: Generator, names: Iterable[Binder]) -> list[Root]:
    return [
        Root(value, name.type, name.name, g.effects.write_to(core.use(name)))
        if isinstance(value, Data) and value.decl is ml.ARRAY
        else Root(value, name.type, name.name)
        for name in names
        if (value := g.plain(name))
    ]


def _parts(root: Root) -> Iterator[Root]:
    """The records with cells and the sequences that a value has in its immutable parts."""
    value, head = root.value, representation(root.type)
    if isinstance(value, Data) and value.decl in _SEQUENCES:
        yield root
    elif isinstance(value, Tuple) and isinstance(head, ml.Product):
        for item, type in zip(value.items, head.items, strict=True):
            yield from _parts(Root(item, type, ""))
    elif isinstance(value, Tuple) and isinstance(head, ml.Con):
        yield from [root] if cells_of(value) else ()
        for item, field in zip(value.items, head.decl.fields or (), strict=True):
            name = root.name and f"{root.name}.{field.name}"
            yield from _parts(Root(item, ml.at_instance(field.type, head), name))


def contents_of(roots: Sequence[Root], state: State) -> Iterator[Root]:
    """What the roots' cells are known to hold."""
    for part in [part for root in roots for part in _parts(root)]:
        head = representation(part.type)
        if isinstance(part.value, Tuple) and isinstance(head, ml.Con):
            for item, field in zip(part.value.items, head.decl.fields or (), strict=True):
                known = state.heap.get(item) if isinstance(item, Cell) else None
                if known and not known.is_outline:
                    yield Root(known.value, ml.at_instance(field.type, head), known.name)
