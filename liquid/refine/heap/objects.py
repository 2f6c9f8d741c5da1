"""Packing and unpacking: when the invariant between an object's cells must hold.

An object is a record with mutable fields, or a group of shared refs. Making or writing it unpacks
it. It is packed again, with a clause for its invariant, before any other code can look: a function
that is called, the caller, a handler, or an access that may reach it under another name. So every
object that is not among a state's `unpacked` ones has its invariant.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from liquid.base.graphs import reachable
from liquid.core.analysis.effects import Effect, Place, may_touch, may_write
from liquid.logic.horn import Check, Goal
from liquid.logic.terms import conjoin
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import load
from liquid.refine.relations import cells_of, facts_of, invariant_of
from liquid.refine.state import State, Unpacked, Writes
from liquid.refine.types import Cell, Tuple, applied, leaves
from liquid.typed import types as ml
from liquid.typed.resizable import is_ghost
from liquid.typed.tree import Binder
from liquid.typed.type_identity import may_be_same


def object_of(g: Generator, record: Tuple) -> Tuple:
    return g.objects.get(key_of(record), record)


def key_of(record: Tuple) -> Cell:
    return cells_of(record)[0]


def has_invariant(g: Generator, record: Tuple) -> bool:
    return may_be_lent(g, record) or g.type_invariant(_decl(record)) is not None


def may_be_lent(g: Generator, record: Tuple) -> bool:
    """To a function, unpacked. A closed type's invariant is packed by the one that writes it."""
    return invariant_of(record) is not None or _decl(record) in g.program.invariants


def may_alias(first: Tuple, second: Tuple) -> bool:
    """Of two objects that have different cells here."""
    one, other = _decl(first), _decl(second)
    if not one or not other or (key_of(first).fresh and key_of(second).fresh):
        return False
    return may_be_same(one, other)


def unpack(g: Generator, record: Tuple, writes: Writes, state: State) -> State:
    if not has_invariant(g, record):
        return state
    return state.but(unpacked={**state.unpacked, key_of(record): Unpacked(record, writes)})


def pack(g: Generator, keys: Collection[Cell], state: State) -> State:
    """T-Pack: what the cells hold now satisfies the invariant."""
    for key in keys:
        record, writes = state.unpacked[key].record, state.unpacked[key].writes
        state, contents, now = _contents(g, record, "", state)
        g.subtyping.establish(state.context, facts_of(contents, invariant_of(record)), None)
        g.subtyping.establish(state.context, facts_of(now, g.type_invariant(_decl(record))), None)
        if claims := (decl := _decl(record)) and g.axioms.invariant(decl, now):
            g.owed.append((state.context, state.origin, claims, writes))
    rest = {key: each for key, each in state.unpacked.items() if key not in keys}
    return state.but(unpacked=rest) if keys else state


def pack_all(g: Generator, state: State, but: Collection[Cell] = ()) -> State:
    return pack(g, [key for key in state.unpacked if key not in but], state)


def look(g: Generator, record: Tuple, name: str, state: State) -> State:
    """Before an access: the object's cells are known, and so is its invariant if it is packed."""
    key = key_of(record)
    others = [k for k, each in state.unpacked.items() if k is not key]
    state = pack(g, [k for k in others if may_alias(state.unpacked[k].record, record)], state)
    if not has_invariant(g, record):
        return state
    state, contents, now = _contents(g, record, name, state)
    if key in state.unpacked or (seen := (key, *contents.items)) in state.opened:
        return state
    decl = _decl(record)
    declared = g.axioms.invariant(decl, now) if decl and decl in g.axioms.trusted else ()
    facts = [*facts_of(contents, invariant_of(record)), conjoin(declared)]
    facts += facts_of(now, g.type_invariant(decl))
    return state.within(state.context.assume_all(facts)).but(opened={**state.opened, seen: now})


def expose(g: Generator, effects: Collection[Effect], state: State) -> State:
    """Packs the objects that other code with those effects may look at."""
    return pack(g, unpacked_with(state, lambda place: may_touch(effects, place)), state)


def havoc(
    g: Generator, effects: Collection[Effect], state: State, lent: Collection[Cell] = ()
) -> State:
    """Forgets what the effects may write. The objects are packed first, unless they are `lent`."""
    written = unpacked_with(state, lambda place: may_write(effects, place))
    state = pack(g, [key for key in written if key not in lent], state)
    return state.forget(state.written_by(effects))


def reconciled(g: Generator, fork: State, paths: Sequence[State]) -> Sequence[State]:
    """Before a join: an object that some path has unpacked is known on all, or is packed."""
    for key, each in {key: each for path in paths for key, each in path.unpacked.items()}.items():
        if key in fork.unpacked or _exists(each.record, fork):
            paths = [look(g, each.record, "", path) for path in paths]
        else:
            paths = [pack(g, [key] * (key in path.unpacked), path) for path in paths]
    return paths


def still_unpacked(paths: Sequence[State]) -> dict[Cell, Unpacked]:
    found: dict[Cell, Unpacked] = {}
    for key, each in [item for path in paths for item in path.unpacked.items()]:
        if (other := found.setdefault(key, each)) is not each:
            found[key] = Unpacked(each.record, Writes([other.writes, each.writes]))
    return found


def require_invariants(g: Generator) -> None:
    """Wherever a declared invariant is owed, each write that may be the last answers for it."""
    for context, origin, claims, writes in g.owed:
        sources = reachable(writes.sources, lambda e: e.sources if isinstance(e, Writes) else ())
        for check in [each for each in sources if isinstance(each, Check)]:
            g.system.goals += [Goal(context, claim, check, origin=origin) for claim in claims]


def _decl(record: Tuple) -> ml.TypeDecl | None:
    place = key_of(record).place
    return place.owner if isinstance(place, ml.Field) else None


def unpacked_with(state: State, test: Callable[[Place], bool]) -> list[Cell]:
    """The unpacked objects that have a cell whose place passes the test."""
    objects = state.unpacked.items()
    return [key for key, each in objects if any(test(c.place) for c in cells_of(each.record))]


def _contents(g: Generator, record: Tuple, name: str, state: State) -> tuple[State, Tuple, Tuple]:
    """What its cells hold, and the record with that in their place."""
    for cell in cells_of(record):
        state = load(g, cell, cell_name(cell, name), state)
    now = [state.heap[item].value if isinstance(item, Cell) else item for item in record.items]
    held = [state.heap[cell].value for cell in cells_of(record)]
    return state, Tuple(tuple(held)), Tuple(tuple(now), record.fields)


def cell_name(cell: Cell, record: str) -> str:
    if isinstance(cell.place, Binder):
        return f"!{cell.place.name.rpartition('.')[2]}"
    if isinstance(cell.place, ml.Field) and is_ghost(cell.place):
        return record and applied(cell.place.name, record)
    return record and (f"!{record}" if cell.place is ml.CONTENTS else f"{record}.{cell.place.name}")


def _exists(record: Tuple, state: State) -> bool:
    """Whether the code can name it here. Its types may be false on a path that has not made it."""
    held = [known.value for known in state.heap.values()]
    values = [*[value for _, value in state.visible()], *state.refs.values(), *held]
    return not {leaf for value in values for leaf in leaves(value)}.isdisjoint(cells_of(record))
