"""The rules for refs that are made together: an invariant between them holds after every write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from liquid.core import tree as core
from liquid.core.companions import target_of
from liquid.logic.horn import CELL
from liquid.logic.terms import Term
from liquid.ml import types as ml
from liquid.ml.typed import Binder
from liquid.record import Record
from liquid.refine.containers import Containers
from liquid.refine.relations import facts_of
from liquid.refine.state import Known, State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import OPAQUE, Cell, Relation, Tuple, Value, label

_Access = core.Read | core.Write | core.Step


class _Bond(Record):
    cells: dict[Binder, Cell]
    relation: Relation


class Companions:
    def __init__(self, templates: Templates, subtyping: Subtyping, containers: Containers) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._groups: dict[Binder, Sequence[Binder]] = {}
        self._bonds: dict[Binder, _Bond] = {}

    def expect(self, groups: Sequence[Sequence[Binder]]) -> None:
        self._groups = {ref: group for group in groups for ref in group}

    def made(self, ref: Binder, values: Mapping[Binder, object], state: State) -> State:
        """The invariant begins with the last of a group."""
        self._bonds.pop(ref, None)  # that of an earlier copy of this code
        group = self._groups.get(ref)
        if not group or ref is not group[-1]:
            return state
        cells = {each: _cell_of(values[each]) for each in group}
        record = Tuple(tuple(cells.values()), tuple([each.name for each in group]))
        if relation := self._templates.bond(record, (), state.site(CELL)):
            self._bonds.update(dict.fromkeys(group, bond := _Bond(cells, relation)))
            return self._established(bond, state)
        return state

    def assumed(self, access: _Access, state: State) -> State:
        if not (bond := self._bond(access)):
            return state
        state, facts = self._facts(bond, state)
        key = (bond, *facts)
        if key in state.opened:
            return state
        return state.at(state.context.assume_all(facts)).but(opened={**state.opened, key: OPAQUE})

    def upheld(self, write: _Access, state: State) -> State:
        return self._established(bond, state) if (bond := self._bond(write)) else state

    def _bond(self, access: _Access) -> _Bond | None:
        use = target_of(access)
        named = isinstance(use, core.Use) and use.target
        return self._bonds.get(named) if isinstance(named, Binder) else None

    def _established(self, bond: _Bond, state: State) -> State:
        state, facts = self._facts(bond, state)
        self._subtyping.establish(state.context, facts, None)
        return state

    def _facts(self, bond: _Bond, state: State) -> tuple[State, list[Term]]:
        """What the invariant says of the present contents, which are all read for it."""
        for ref, cell in bond.cells.items():
            if cell not in state.heap:
                state, value = self._containers.unpack(state, cell.content)
                label(value, f"!{ref.name}", named=True)
                known = Known(value, _held_by(ref), ml.CONTENTS, f"!{ref.name}")
                state = state.but(heap={**state.heap, cell: known})
        contents: list[Value] = [state.heap[cell].value for cell in bond.cells.values()]
        return state, facts_of(Tuple(tuple(contents)), bond.relation)


def _cell_of(ref: object) -> Cell:
    assert isinstance(ref, Tuple) and isinstance(ref.items[0], Cell)
    return ref.items[0]


def _held_by(ref: Binder) -> ml.Type:
    con = ml.representation(ref.type)
    assert isinstance(con, ml.Con)
    return con.args[0]
