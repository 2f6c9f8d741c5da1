"""Evaluating operands, which OCaml does in any order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from liquid.core import tree as core
from liquid.core.analysis.effects import Effect
from liquid.core.analysis.refs import active
from liquid.logic.origins import Rule
from liquid.refine.generator import Generator
from liquid.refine.heap.objects import havoc, pack_all
from liquid.refine.relations import agree
from liquid.refine.state import Outcome, State, Unreachable
from liquid.refine.types import Value


def operands(g: Generator, nodes: Sequence[core.Expr], state: State) -> tuple[State, list[Value]]:
    busy = active(nodes)
    values: dict[int, Value] = {}
    if len(busy) == 1:
        state, values[busy[0]] = g.synth(nodes[busy[0]], state)
    elif busy:
        state, results = _unordered(g, [nodes[index] for index in busy], state)
        values = dict(zip(busy, results, strict=True))
    for index, node in enumerate(nodes):
        if index not in values:
            state, values[index] = g.synth(node, state)
    return state, [values[index] for index in range(len(nodes))]


def _unordered(g: Generator, nodes: list[core.Expr], fork: State) -> tuple[State, list[Value]]:
    """None may rely on what another checks, writes or leaves unpacked."""

    def interleaved(node: core.Expr, others: Collection[Effect], state: State) -> State:
        with g.at(Rule.OPERAND, getattr(node, "span", None)):
            return havoc(g, others, state)

    own = [g.effects.of(node) for node in nodes]
    counts = Counter([effect for effects in own for effect in effects])
    rivals = [{e for e, count in counts.items() if count > (e in effects)} for effects in own]
    if fork.unpacked:
        packed = havoc(g, counts, fork)
        fork = fork.within(packed.context).but(unpacked=packed.unpacked)
    ends: list[Outcome] = []
    for node, others in zip(nodes, rivals, strict=True):
        with suppress(Unreachable):
            state, value = g.synth(node, interleaved(node, others, fork))
            ends.append((interleaved(node, others, pack_all(g, state, but=fork.unpacked)), value))
    if len(ends) < len(nodes):
        raise Unreachable
    merged = max([state for state, _ in ends], key=lambda state: state.context.depth)
    context, heap, opened = merged.context, dict(merged.heap), dict(merged.opened)
    for state, _ in ends:
        if state is not merged:
            context = context.graft(state.context, fork.context)
            for location in [each for each in state.heap if each in heap]:  # both have read it
                context = context.assume(agree(heap[location].value, state.heap[location].value))
            heap.update(state.heap)
            opened.update(state.opened)
    stale = {location: origin for state, _ in ends for location, origin in state.stale.items()}
    return fork.at(context).but(heap=heap, opened=opened, stale=stale), [value for _, value in ends]
