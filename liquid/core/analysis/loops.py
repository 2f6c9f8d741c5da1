"""Which arrays a `for` fills."""

from __future__ import annotations

from liquid.core import tree as core
from liquid.core.analysis.effects import ANYTHING, Effects, may_write
from liquid.core.signatures import library_function
from liquid.core.walk import children
from liquid.typed.tree import Binder

_WRITES = ("Array.set", "Array.unsafe_set")


def filled_arrays(loop: core.For, effects: Effects) -> list[core.Use]:
    """Those from outside it that it writes at its counter, and that nothing in it, under any name,
    may write at another index."""
    nodes = [loop.body]
    for node in nodes:
        nodes += children(node)
    blocks = [node for node in nodes if isinstance(node, core.Block)]
    local = {name for block in blocks for s in block.statements for name, _ in core.bindings(s)}
    calls = {node: _written(node, loop.index) for node in nodes if isinstance(node, core.Apply)}
    arrays = {use.target: use for use in calls.values() if use and use.target not in local}
    if not arrays or ANYTHING in effects.of(loop.body):
        return []
    others = {each for call, use in calls.items() if not use for each in effects.of_call(call)}
    return [use for use in arrays.values() if not may_write(others, effects.write_to(use))]


def _written(call: core.Apply, counter: Binder) -> core.Use | None:
    """The array, if the call is `a.(counter) <- x`."""
    match library_function(call), call.args:
        case function, (core.Use(Binder()) as array, core.Use(index), _) if index is counter:
            return array if function and function.name in _WRITES else None
    return None
