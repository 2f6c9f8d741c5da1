"""Mutable places that a condition has read on only some of its paths.

After `let ok = 0 <= i && i < v.size`, the value of `ok` says something of `v.size`, though one path
never read it. A *glimpse* stands for what the place holds. Nothing is assumed of it, since on some
paths there may be no such place, until a read shows that there is.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from liquid.logic.terms import equal
from liquid.refine.state import Known, State
from liquid.refine.types import Scalar, Value

MAX_GLIMPSES = 4  # at one join
_GLIMPSE = "glimpse"


def partly_known(states: Sequence[State], kept: Mapping[Hashable, Known]) -> dict[Hashable, Known]:
    """The latest places with a number in them that some path knows, but for those that are kept."""
    found = {
        _place(key): known
        for state in states
        for key, known in state.heap.items()
        if isinstance(known.value, Scalar) and not known.value.generic
    }
    lost = [place for place in found if place not in kept and key_of(place) not in kept]
    return {place: found[place] for place in lost[-MAX_GLIMPSES:]}


def content(place: Hashable, state: State) -> Value | None:
    known = state.heap.get(place) or state.heap.get(key_of(place))
    return known.value if known else None


def confirmed(place: Hashable, read: Value, state: State) -> State:
    """What is read now is what was glimpsed, unless something may have written there since."""
    known = state.heap.get(key_of(place))
    if known and isinstance(known.value, Scalar) and isinstance(read, Scalar):
        return state.assume(equal(read.term, known.value.term))
    return state


def key_of(place: Hashable) -> Hashable:
    return place, _GLIMPSE


def _place(key: Hashable) -> Hashable:
    return key[0] if isinstance(key, tuple) and key[1] is _GLIMPSE else key
