"""The rules for records, and for the invariants that relate their mutable fields.

An invariant is assumed when the record is looked at, and established after a write, but for the
stretches in which `core.lapses` lets it lapse.
"""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import may_write
from liquid.logic.horn import Check, Context, Role
from liquid.logic.terms import conjoin
from liquid.refine.data.containers import Containers
from liquid.refine.heap.companions import Companions
from liquid.refine.relations import cells_of, facts_of, invariant_of
from liquid.refine.state import Known, Outcome, State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import OPAQUE, Cell, Data, Tuple, Value, label, subjects
from liquid.typed import types as ml
from liquid.typed.type_identity import may_be_same
from liquid.typed.types import Type, at_instance, representation

_Access = core.Project | core.Read | core.Write | core.Step


class Records:
    def __init__(
        self,
        program: core.Program,
        templates: Templates,
        subtyping: Subtyping,
        containers: Containers,
    ) -> None:
        self._program = program
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._axioms = templates.axioms
        self.companions = Companions(templates, subtyping, containers)

    def make(self, node: core.Tuple, items: Sequence[Value], state: State) -> Outcome:
        """T-Ref: a mutable field gets a template, which its first value must already fit."""
        instance = _instance(node.type)
        decl = instance.decl
        fields = decl.fields or ()
        if not self._containers.is_tracked(decl):
            for field, item in zip(fields, items, strict=True):
                self._containers.escape(state, item, at_instance(field.type, instance))
            return state, OPAQUE
        parts, known, site = list(items), dict(state.heap), state.site(Role.CELL, items)
        for field, item in zip(fields, items, strict=True):
            if field.mutable:
                held = at_instance(field.type, instance)
                content = self._templates.fresh(held, site)
                self._subtyping.check(state.context, item, content)
                parts[field.index] = cell = Cell(content, fresh=True)
                known[cell] = Known(item, held, field, "")
        record = Tuple(tuple(parts), tuple([field.name for field in fields]))
        if cells := cells_of(record):
            cells[0].invariant = self._templates.invariant(record, subjects(record, ""), site)
        made = state.but(heap=known)
        made = made.at(self._uphold(record, decl, self._program.upheld.get(node), made))
        if self._templates.families.of(decl).recursive:
            return self._containers.node(node.type, decl, record, state.at(made.context))
        return made, record

    def project(self, node: core.Project, whole: Value, state: State) -> tuple[State, Value | None]:
        """A component or an immutable field. None in a record that is not tracked."""
        state, record = self._fields(whole, state)
        if record and record.fields:
            state = self._look_at(record, node, node.value.type, state)
        return state, record.items[node.index] if record else None

    def read(self, node: core.Read | core.Step, whole: Value, state: State) -> Outcome:
        source, field, type, name = (
            (node.record, node.field, node.type, node.span.snippet)
            if isinstance(node, core.Read)
            else (node.ref, ml.CONTENTS, ml.Con(ml.INT), "")
        )
        state, record = self._fields(whole, state)
        if record is None:
            return self._containers.arbitrary(state, type)
        state = self._look_at(record, node, source.type, self.companions.assumed(node, state))
        cell = record.items[field.index]
        assert isinstance(cell, Cell)
        state, value = self._containers.content(cell, state)
        label(value, name, named=True)
        return state.but(heap={**state.heap, cell: Known(value, type, field, name)}), value

    def write(
        self, node: core.Write | core.Step, whole: Value, value: Value, state: State
    ) -> State:
        """T-Assign: the value fits the cell's type, and any cell that may be this one changes."""
        source, field, type = (
            (node.record, node.field, node.value.type)
            if isinstance(node, core.Write)
            else (node.ref, ml.CONTENTS, ml.Con(ml.INT))
        )
        state, record = self._fields(whole, state)
        if record is None:
            self._containers.escape(state, value, type)
            return state.havoc([field])
        state = self._look_at(record, node, source.type, self.companions.assumed(node, state))
        cell = record.items[field.index]
        assert isinstance(cell, Cell)
        self._subtyping.check(state.context, value, cell.content)
        heap = {
            other: known
            for other, known in state.heap.items()
            if not may_write((field,), known.effect)
            or (cell.fresh and isinstance(other, Cell) and other.fresh)
        }
        heap[cell] = Known(value, type, field, state.heap[cell].name if cell in state.heap else "")
        state = self.companions.upheld(node, state.but(heap=heap))
        if node in self._program.lapses.opening or not self._has_invariant(record, field.owner):
            return state
        return state.at(self._uphold(record, field.owner, self._program.upheld.get(node), state))

    def interrupted(self, closing: core.Write, whole: Value, state: State) -> None:
        """A run leaves a lapse here by an exception, so the invariant has to hold all the same."""
        state, record = self._fields(whole, state)
        decl = closing.field.owner
        if record and self._has_invariant(record, decl):
            state = self._loaded(record, closing.record.type, "", state)
            self._uphold(record, decl, self._program.upheld.get(closing), state)

    def _fields(self, whole: Value, state: State) -> tuple[State, Tuple | None]:
        if isinstance(whole, Data):
            state, whole = self._containers.open(whole, whole.decl, state)
        return state, whole if isinstance(whole, Tuple) else None

    def _has_invariant(self, record: Tuple, decl: ml.TypeDecl) -> bool:
        return decl in self._program.invariants or invariant_of(record) is not None

    def _look_at(self, record: Tuple, node: _Access, type: Type, state: State) -> State:
        """All its cells are read at once, so that the invariant can speak of what they hold."""
        decl = _instance(type).decl
        lapse = self._program.lapses.during.get(node)
        if not self._has_invariant(record, decl):
            return state
        name = node.span.snippet.rpartition(".")[0] if isinstance(node, core.Read) else ""
        if lapse and may_be_same(lapse.field.owner, decl):
            return self._loaded(record, type, name, state)
        return self.seen(record, type, name, state)

    def seen(self, record: Tuple, type: Type, name: str, state: State) -> State:
        """With all its cells known, at a moment when its invariant holds."""
        state, decl = self._loaded(record, type, name, state), _instance(type).decl
        contents, now = _contents(record, state)
        key = (record, *contents.items)
        if key in state.opened:
            return state
        declared = self._axioms.invariant(decl, now) if decl in self._axioms.trusted else ()
        context = state.context.assume_all(
            [*facts_of(contents, invariant_of(record)), conjoin(declared)]
        )
        return state.at(context).but(opened={**state.opened, key: now})

    def _loaded(self, record: Tuple, type: Type, name: str, state: State) -> State:
        instance = _instance(type)
        for field, cell in zip(instance.decl.fields or (), record.items, strict=True):
            if isinstance(cell, Cell):
                held, place = at_instance(field.type, instance), name and f"{name}.{field.name}"
                state = self._containers.load(cell, held, field, place, state)
        return state

    def _uphold(
        self, record: Tuple, decl: ml.TypeDecl, check: Check | None, state: State
    ) -> Context:
        contents, now = _contents(record, state)
        self._subtyping.establish(state.context, facts_of(contents, invariant_of(record)), None)
        if check is None:
            return state.context
        return self._subtyping.require(state.context, self._axioms.invariant(decl, now), check)


def _contents(record: Tuple, state: State) -> tuple[Tuple, Tuple]:
    """What its cells hold, and the record with that in their place."""
    now = [state.heap[item].value if isinstance(item, Cell) else item for item in record.items]
    held = [state.heap[cell].value for cell in cells_of(record)]
    return Tuple(tuple(held)), Tuple(tuple(now), record.fields)


def _instance(type: Type) -> ml.Con:
    con = representation(type)
    assert isinstance(con, ml.Con)
    return con
