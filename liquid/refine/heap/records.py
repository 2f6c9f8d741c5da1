"""The rules for records and refs: making them, and reading and writing their fields."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING
from liquid.logic.horn import Role
from liquid.logic.terms import conjoin
from liquid.refine.data import containers
from liquid.refine.generator import Generator
from liquid.refine.heap.locations import load
from liquid.refine.heap.objects import cell_name, havoc, key_of, look, object_of, pack, unpack
from liquid.refine.relations import cells_of, facts_of
from liquid.refine.state import Known, Location, Outcome, State, Writes
from liquid.refine.types import OPAQUE, Cell, Data, Tuple, Value, label, leaves, subjects
from liquid.typed import types as ml
from liquid.typed.tree import Binder


def make(
    g: Generator, node: core.Tuple, items: Sequence[Value], state: State, name: Binder | None = None
) -> Outcome:
    """T-Ref: a mutable field gets a template, which its first value must already fit.

    A shared ref has its `name`.
    """
    instance = containers.constructed(node.type)
    decl, fields = instance.decl, instance.decl.fields or ()
    if not containers.is_tracked(g, decl):
        for field, item in zip(fields, items, strict=True):
            g.escape(item, ml.at_instance(field.type, instance), state)
        return state, OPAQUE
    parts, made, site = list(items), state, state.site(Role.CELL, items)
    for field, item in zip(fields, items, strict=True):
        if field.mutable:
            content = g.templates.fresh(ml.at_instance(field.type, instance), site)
            g.subtyping.check(state.context, item, content)
            parts[field.index] = cell = Cell(content, name or field, fresh=True)
            made = made.knowing(cell, Known(item, cell.place, cell_name(cell, "")))
    record = Tuple(tuple(parts), tuple([field.name for field in fields]))
    if name:  # its group is the object that it belongs to
        return made, record
    if cells_of(record):
        key_of(record).invariant = g.templates.invariant(record, subjects(record, ""), site)
        made = _written(g, node, record, made)
    else:
        g.subtyping.establish(made.context, facts_of(record, g.type_invariant(decl)), None)
        if check := g.program.upheld.get(node):
            claims = g.axioms.invariant(decl, record)
            made = made.at(g.subtyping.require(made.context, claims, check))
    if not g.templates.families.of(decl).recursive:
        return made, record
    # Its cells will be reached through its type, and so under other names.
    made = pack(g, [key for key in made.unpacked if key not in state.unpacked], made)
    return containers.built(g, node.type, decl, record, state.at(made.context))


def make_object(g: Generator, group: Sequence[Binder], state: State) -> State:
    """Shared refs that are made together are one object, from when the last is made."""
    cells = [cell for ref in group for cell in leaves(g.bound(ref)) if isinstance(cell, Cell)]
    record = Tuple(tuple(cells), tuple([ref.name for ref in group]))
    cells[0].invariant = g.templates.invariant(record, (), state.site(Role.CELL))
    g.objects.update(dict.fromkeys(cells if cells[0].invariant else (), record))
    return unpack(g, record, Writes([]), state)


def project(g: Generator, node: core.Project, whole: Value, state: State) -> Outcome:
    """A component of a tuple, or an immutable field."""
    state, record = _accessed(g, whole, "", state)
    if record is None:
        return g.arbitrary(node.type, state)
    if record.fields and not cells_of(record):
        decl = containers.constructed(node.value.type).decl
        is_trusted, inferred = decl in g.axioms.trusted, g.type_invariant(decl)
        if (is_trusted or inferred) and record not in state.opened:
            declared = conjoin(g.axioms.invariant(decl, record) if is_trusted else ())
            state = state.at(state.context.assume_all([*facts_of(record, inferred), declared]))
            state = state.but(opened={**state.opened, record: record})
    return state, record.items[node.index]


def read(g: Generator, node: core.Read | core.Step, whole: Value, state: State) -> Outcome:
    """T-Deref: the cell holds what it was last seen to hold, or else some value of its type."""
    is_read = isinstance(node, core.Read)
    name = node.span.snippet * is_read
    state, record = _accessed(g, whole, name.rpartition(".")[0], state)
    if record is None:
        return g.arbitrary(node.type if is_read else ml.Con(ml.INT), state)
    cell = _cell(node, record)
    state = load(g, cell, name, state)
    known = state.heap[cell]
    label(known.value, name, named=True)
    return state.knowing(cell, Known(known.value, cell.place, name or known.name)), known.value


def write(
    g: Generator, node: core.Write | core.Step, whole: Value, value: Value, state: State
) -> State:
    """T-Assign: the value fits the cell's type, and any cell that may be this one changes."""
    state, value = g.abbreviate(value, havoc(g, [ANYTHING] * g.effects.casts, state))
    state, record = _accessed(g, whole, "", state)
    if record is None:
        g.escape(value, node.value.type if isinstance(node, core.Write) else ml.Con(ml.INT), state)
        return havoc(g, [g.effects.place_of(node)], state)
    cell = _cell(node, record)
    g.subtyping.check(state.context, value, cell.content)
    name = state.heap[cell].name if cell in state.heap else ""
    aliases = state.written_by([cell.place])
    state = state.forget({at for at in aliases if not are_distinct(cell, at)})
    state = state.but(stale={at: origin for at, origin in state.stale.items() if at is not cell})
    return _written(
        g, node, object_of(g, record), state.knowing(cell, Known(value, cell.place, name))
    )


def assign(g: Generator, ref: Binder, value: Value, state: State) -> State:
    """A local ref is a variable: it has no type but that of what it holds now."""
    state, value = g.abbreviate(value, state)
    label(value, f"!{ref.name}", named=True)
    return state.but(refs={**state.refs, ref: value})


def _accessed(g: Generator, whole: Value, name: str, state: State) -> tuple[State, Tuple | None]:
    """Its fields. None in a record that is not tracked."""
    if isinstance(whole, Data):
        state, whole = containers.open(g, whole, whole.decl, state)
    if not isinstance(whole, Tuple):
        return state, None
    return look(g, object_of(g, whole), name, state) if cells_of(whole) else state, whole


def _written(g: Generator, node: core.Expr, record: Tuple, state: State) -> State:
    check = g.program.upheld.get(node)
    return unpack(g, record, Writes([check] if check else []), state)


def _cell(node: core.Access, record: Tuple) -> Cell:
    cell = record.items[0 if isinstance(node, core.Step) else node.field.index]
    assert isinstance(cell, Cell)
    return cell


def are_distinct(cell: Cell, other: Location) -> bool:
    return cell.fresh and isinstance(other, Cell) and other.fresh and other is not cell
