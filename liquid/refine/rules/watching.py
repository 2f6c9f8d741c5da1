"""The typing rules again, recording the values of the expressions that the model watches."""

from __future__ import annotations

from functools import cached_property

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Context, Role
from liquid.refine.rules.bindings import Bindings, Group
from liquid.refine.state import Outcome, State
from liquid.refine.types import Value
from liquid.typed.tree import Binder

_BRANCHING = (core.Block, core.Cond, core.Dispatch, core.Try)


class RecordedValue(Record):
    """A value on one path through one copy of the code."""

    value: Value
    context: Context
    variables: dict[Binder, Value]  # a local ref stands for its content


RecordedValues = dict[core.Expr | Binder, list[RecordedValue]]


class Watching(Bindings):
    @cached_property
    def recorded(self) -> RecordedValues:
        return {}

    def synth(self, node: core.Expr, state: State, name: str = "v") -> Outcome:
        outcome = super().synth(node, state, name)
        if not isinstance(node, _BRANCHING):
            self._see(node, *outcome)
        return outcome

    def outcomes(self, node: core.Expr, state: State) -> list[Outcome]:
        found = super().outcomes(node, state)
        for outcome in found if isinstance(node, _BRANCHING) else ():
            self._see(node, *outcome)
        return found

    def bind(self, binder: Binder, value: Value, state: State) -> State:
        state = super().bind(binder, value, state)
        self._see(binder, state, self.bound(binder))
        return state

    def _version(self, group: Group, role: Role, start: State, state: State) -> dict[Binder, Value]:
        functions = super()._version(group, role, start, state)
        for binder, function in functions.items():
            if binder not in self.encoding.inline:  # or else most of its calls bypass this type
                self._see(binder, start, function)
        return functions

    def _see(self, watched: core.Expr | Binder, state: State, value: Value) -> None:
        if watched not in self.encoding.watched:
            return
        variables = {}
        for binder in self.encoding.watched[watched]:
            if binder in state.refs:
                variables[binder] = state.refs[binder].value
            elif isinstance(known := self.values.get(binder), Value):
                variables[binder] = known
        self.recorded.setdefault(watched, []).append(RecordedValue(value, state.context, variables))
