"""Reading what a location holds.

A location's type says what it may ever hold. The heap says what it holds now, as far as the path
has seen. Where paths meet, and after a call, a κ says that of the value's terms alone: its outline.
"""

from __future__ import annotations

from liquid.core.analysis.effects import Place
from liquid.logic.origins import Origin
from liquid.refine.generator import Generator
from liquid.refine.relations import agree, match_terms, outline, variables_of
from liquid.refine.state import Element, Known, State
from liquid.refine.types import OPAQUE, Cell, Data, Refined, Rewrite, Scalar, Tuple, Value, label
from liquid.typed import types as ml


def element_type(g: Generator, sequence: Data) -> Refined:
    return sequence.slots.get(0) or g.templates.unrefined(ml.Con(ml.CHAR))


def blank(g: Generator, location: Cell | Element) -> Value:
    """An outline, with new variables, for what the location holds."""
    type = location.content if isinstance(location, Cell) else element_type(g, location.array)
    return outline(type.shape, g.variables)


def scalars_like(g: Generator, value: Value) -> Value:
    """An outline for the scalars in values like this one."""
    match value:
        case Scalar(term, generic):
            return Scalar(g.variables.for_term(term), generic)
        case Tuple(items, fields):
            return Tuple(tuple([scalars_like(g, item) for item in items]), fields)
    return OPAQUE


def terms_of(value: Value, outline: Value) -> Value:
    """The outline with the value's terms in it."""
    return Rewrite(match_terms(value, outline)).value(outline)


def observed(
    location: Cell | Element, value: Value, place: Place, name: str, state: State
) -> State:
    """The location is seen to hold a value of its type, which so has any terms that were known."""
    if known := state.heap.get(location):
        state, name = state.within(state.context.assume(agree(known.value, value))), known.name
        _dated(value, _date_of(known.value))
    else:
        _dated(value, state.stale.get(location))
    label(value, name, named=True)
    return state.knowing(location, Known(value, place, name))


def load(g: Generator, cell: Cell, name: str, state: State) -> State:
    """With the cell's content known."""
    if cell in state.heap and not state.heap[cell].is_outline:
        return state
    context, value, _ = g.subtyping.unpack(state.context, cell.content)
    return observed(cell, value, cell.place, name, state.within(context))


def outlined(value: Value, like: Known, origin: Origin | None) -> Known:
    """What a location holds after the loop, call or branches that the origin names."""
    label(value, like.name, named=True)
    _dated(value, origin)
    return Known(value, like.place, like.name, is_outline=True)


def _dated(value: Value, since: Origin | None) -> None:
    for variable in variables_of(value) if since else ():
        variable.since = variable.since or since


def _date_of(value: Value) -> Origin | None:
    return next((variable.since for variable in variables_of(value)), None)
