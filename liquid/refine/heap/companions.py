"""The rules for refs that are made together: an invariant between them holds after each write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.companions import Access, joint_writes, target_of
from liquid.logic.horn import Role
from liquid.logic.terms import Term
from liquid.refine.data.containers import Containers
from liquid.refine.relations import facts_of
from liquid.refine.state import State
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Templates
from liquid.refine.types import OPAQUE, Cell, Relation, Tuple, Value
from liquid.typed import types as ml
from liquid.typed.tree import Binder


class _Bond(Record):
    cells: dict[Binder, Cell]
    relation: Relation


class Companions:
    def __init__(self, templates: Templates, subtyping: Subtyping, containers: Containers) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._containers = containers
        self._groups: dict[Binder | None, Sequence[Binder]] = {}
        self._bonds: dict[Binder | None, _Bond] = {}
        # The invariant may lapse from a write to the one that directly follows it.
        self._opening: set[Access] = set()
        self._closing: set[Access] = set()

    def expect(self, program: core.Program, groups: Sequence[Sequence[Binder]]) -> None:
        self._groups = {ref: group for group in groups for ref in group}
        for first, second in joint_writes(program) if self._groups else ():
            if _named_by(second) in self._groups.get(_named_by(first), ()):
                self._opening.add(first)
                self._closing.add(second)

    def made(self, ref: Binder, values: Mapping[Binder, object], state: State) -> State:
        """The invariant begins with the last of a group."""
        self._bonds.pop(ref, None)  # that of an earlier copy of this code
        group = self._groups.get(ref)
        if not group or ref is not group[-1]:
            return state
        cells = {each: _cell_of(values[each]) for each in group}
        record = Tuple(tuple(cells.values()), tuple([each.name for each in group]))
        if relation := self._templates.invariant(record, (), state.site(Role.CELL)):
            self._bonds.update(dict.fromkeys(group, bond := _Bond(cells, relation)))
            return self._established(bond, state)
        return state

    def assumed(self, access: Access, state: State) -> State:
        bond = self._bonds.get(_named_by(access))
        if not bond or access in self._closing:
            return state
        state, facts = self._facts(bond, state)
        key = (bond, *facts)
        if key in state.opened:
            return state
        return state.at(state.context.assume_all(facts)).but(opened={**state.opened, key: OPAQUE})

    def upheld(self, write: Access, state: State) -> State:
        bond = self._bonds.get(_named_by(write))
        return self._established(bond, state) if bond and write not in self._opening else state

    def _established(self, bond: _Bond, state: State) -> State:
        state, facts = self._facts(bond, state)
        self._subtyping.establish(state.context, facts, None)
        return state

    def _facts(self, bond: _Bond, state: State) -> tuple[State, list[Term]]:
        """What the invariant says of the present contents, which are all read for it."""
        for ref, cell in bond.cells.items():
            state = self._containers.load(cell, _held_by(ref), ml.CONTENTS, f"!{ref.name}", state)
        contents: list[Value] = [state.heap[cell].value for cell in bond.cells.values()]
        return state, facts_of(Tuple(tuple(contents)), bond.relation)


def _named_by(access: Access) -> Binder | None:
    use = target_of(access)
    return use.target if isinstance(use, core.Use) and isinstance(use.target, Binder) else None


def _cell_of(ref: object) -> Cell:
    assert isinstance(ref, Tuple) and isinstance(ref.items[0], Cell)
    return ref.items[0]


def _held_by(ref: Binder) -> ml.Type:
    con = ml.representation(ref.type)
    assert isinstance(con, ml.Con)
    return con.args[0]
