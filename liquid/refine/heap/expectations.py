"""Preconditions on what a record's cells hold at the moment of a call, as in `i < heap.size`.

No type can say that, so it is only for a function of which every call is in plain sight.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from liquid.core import tree as core
from liquid.logic.terms import Term
from liquid.refine.heap.records import Records
from liquid.refine.relations import cells_of, facts_of, outline
from liquid.refine.state import State, Unreachable
from liquid.refine.subtyping import Subtyping
from liquid.refine.templates import Site, Templates
from liquid.refine.types import Function, Relation, Tuple, Value, subjects
from liquid.typed.tree import Binder


class Expectations:
    def __init__(self, templates: Templates, subtyping: Subtyping, records: Records) -> None:
        self._templates = templates
        self._subtyping = subtyping
        self._records = records
        self.called_only: Collection[Binder] = ()
        self._of: dict[Function, tuple[list[int], Relation]] = {}

    def expect(self, name: Binder, template: Function, site: Site) -> None:
        params = template.domain.shape
        assert isinstance(params, Tuple)
        records = {i: p for i, p in enumerate(params.items) if isinstance(p, Tuple) and cells_of(p)}
        if name not in self.called_only or not records:
            return
        variables = self._templates.system.variables
        cells = [cell.content.shape for record in records.values() for cell in cells_of(record)]
        given, held = outline(params, variables), outline(Tuple(tuple(cells)), variables)
        fact = self._templates.relation(subjects(held, ""), subjects(given, template.names), site)
        self._of[template] = list(records), Relation(Tuple((given, held)), (fact,))

    def assume(self, template: Function, node: core.Lambda, params: Tuple, state: State) -> State:
        if template not in self._of:
            return state
        try:
            inside, facts = self._facts(template, params.items, node.params, state)
        except Unreachable:  # no record meets its invariant, but the code around still runs
            return state
        return inside.at(inside.context.assume_all(facts))

    def establish(
        self, callee: object, call: core.Apply, args: Sequence[Value], state: State
    ) -> State:
        if not isinstance(callee, Function) or callee not in self._of:
            return state
        state, facts = self._facts(callee, args[: len(callee.names)], call.args, state)
        self._subtyping.establish(state.context, facts, None)
        return state

    def _facts(
        self,
        function: Function,
        values: Sequence[Value],
        typed: Sequence[Binder | core.Expr],
        state: State,
    ) -> tuple[State, list[Term]]:
        positions, relation = self._of[function]
        held: list[Value] = []
        for index in positions:
            record = values[index]
            assert isinstance(record, Tuple)
            state = self._records.seen(record, typed[index].type, "", state)
            held += [state.heap[cell].value for cell in cells_of(record)]
        return state, facts_of(Tuple((Tuple(tuple(values)), Tuple(tuple(held)))), relation)
