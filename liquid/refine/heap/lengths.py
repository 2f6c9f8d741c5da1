"""What a library call reads and writes of the lengths of resizable containers."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.core import tree as core
from liquid.core.analysis.effects import may_write
from liquid.core.signatures import length_place, parameters, spec_arrows
from liquid.logic.terms import TRUE, ZERO, at_most, number
from liquid.refine.encoding import MAX_STRING_LENGTH
from liquid.refine.generator import Generator
from liquid.refine.heap.interleaving import is_shared
from liquid.refine.heap.locations import load
from liquid.refine.heap.objects import cell_name
from liquid.refine.heap.records import are_distinct
from liquid.refine.relations import cells_of
from liquid.refine.rules.comparison import term_of
from liquid.refine.state import Known, Outcome, State
from liquid.refine.types import Cell, Tuple, Value, label
from liquid.specs.attributes import Attribute, has
from liquid.specs.lengths import RESULT
from liquid.typed.tree import External

_UNCHANGED = "nothing changes its length during the call"


def read(
    g: Generator, call: core.Apply, function: External, args: Sequence[Value], state: State
) -> tuple[State, list[Value]]:
    """The lengths that the signature takes as further arguments."""
    lengths = []
    for position in g.threaded[function].read if function in g.threaded else ():
        cell, variable = _cell(args[position]), core.variable(call.args[position])
        name = cell_name(cell, variable.name if variable else "")
        state = load(g, cell, name, state)
        lengths.append(length := state.heap[cell].value)
        label(length, name, named=True)
        limits = [] if g.encoding.ideal else [at_most(term_of(length), number(MAX_STRING_LENGTH))]
        state = state.at(state.context.assume_all([at_most(ZERO, term_of(length)), *limits]))
    return state, lengths


def written(
    g: Generator, function: External, args: Sequence[Value], row: Value, before: State, state: State
) -> Outcome:
    """Takes the new lengths out of the result, in the state that has forgotten the old ones."""
    assert isinstance(row, Tuple)
    result, *lengths = row.items
    for position, length in zip(g.threaded[function].written, lengths, strict=True):
        if position == RESULT:
            assert isinstance(result, Tuple)
            old = _cell(result)
            cell = Cell(old.content, old.place, fresh=has(function, Attribute.FRESH))
            result, name = Tuple((cell, *result.items[1:]), result.fields), ""
        else:
            cell = _cell(args[position])
            name = before.heap[cell].name
            if not _runs_code(function):
                others = {at: known for at, known in before.heap.items() if are_distinct(cell, at)}
                state = state.but(heap=state.heap | others)
        state, length = g.abbreviate(length, state)
        state = state.knowing(cell, Known(length, cell.place, name))
    return state, result


def require_unchanged(g: Generator, call: core.Apply, function: External, state: State) -> None:
    """T-Traverse: no callback or other thread may resize a container of that kind."""
    assert isinstance(call.function, core.Use) and call.function.check
    place = length_place(function)
    pairs = zip(call.args, parameters(function), strict=True)
    effects = [e for arg, param in pairs if spec_arrows(param) for e in g.effects.of_callback(arg)]
    context, claim = state.context, TRUE
    if may_write(effects, place) or is_shared(g, place):
        claim = unknown = g.variables.fresh(True)
        context, unknown.label = context.bind([unknown]), _UNCHANGED
    g.subtyping.require(context, [claim], call.function.check)


def _cell(container: Value) -> Cell:
    assert isinstance(container, Tuple)
    return cells_of(container)[0]


def _runs_code(function: External) -> bool:
    return has(function, Attribute.REENTRANT) or any(map(spec_arrows, parameters(function)))
