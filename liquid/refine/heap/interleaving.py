"""The rules for a program with threads: other code may run between any two steps.

After each step, the shared objects are packed and the shared locations are forgotten. So an object
has only the invariant that each single write keeps, and a location only the facts of its type.
"""

from __future__ import annotations

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Place, may_write
from liquid.logic.origins import Rule
from liquid.refine.generator import Generator, Rules
from liquid.refine.heap.objects import pack, unpacked_with
from liquid.refine.rules.exceptions import may_raise
from liquid.refine.state import Outcome, State
from liquid.typed import types as ml
from liquid.typed.tree import Binder


class Interleaved(Record):
    """The same rules, with `interleave` around each expression."""

    rules: Rules

    def synth(self, g: Generator, node: core.Expr, state: State, name: str) -> Outcome:
        state, value = self.rules.synth(g, node, interleave(g, state), name)
        return interleave(g, state), value

    def paths(self, g: Generator, node: core.Expr, state: State) -> list[Outcome]:
        ends = self.rules.paths(g, node, interleave(g, state))
        return [(interleave(g, end), value) for end, value in ends]


def interleave(g: Generator, state: State) -> State:
    """T-Interleave: another thread or a handler runs here, and a handler may raise."""
    if not (sharing := g.program.sharing):
        return state
    with g.at(Rule.INTERLEAVE):
        state = pack(g, unpacked_with(state, lambda place: is_shared(g, place)), state)
        known = state.heap.items()
        state = state.forget({at for at, each in known if each.place and is_shared(g, each.place)})
    if sharing.interrupts:
        may_raise(g, state, [ANYTHING])
    return state


def is_shared(g: Generator, place: Place) -> bool:
    """Whether code that runs at the same time may look at the place."""
    if not (sharing := g.program.sharing):
        return False
    if isinstance(place, Binder):  # a ref of a group, or else an array that nothing else can reach
        captured = any(map(g.effects.escapes.outlives_block, g.shared.get(place, ())))
        return captured and is_shared(g, ml.CONTENTS)
    if isinstance(place, ml.Field) and sharing.fields is not None:
        return may_write(sharing.fields, place)
    return True
