"""Which functions to check anew at each call, rather than once for all their callers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from liquid.core import tree as core
from liquid.core.walk import everything, nodes_within
from liquid.typed.tree import Binder

# In nodes of the core language, with the functions that it calls inlined in turn.
SMALL = 80
LARGE = 1_500
MAX_GROWTH = 20_000
_ON_DATA = (core.Read, core.Write, core.Step, core.Payload)
_LOOPS = (core.For, core.While, core.Lambda, core.Delay)


def accessors(program: core.Program) -> set[Binder]:
    """Small functions on data, with no loop in them. No refinement can speak of a mutable field's
    present value, so `let at_end r = r.pos >= r.size` has no useful type."""
    sizes: dict[Binder, int] = {}
    recursive = _recursive(program)
    for name, nodes in _candidates(program):
        inlined = [sizes[callee] for callee in _named(nodes) if callee in sizes]
        small = len(nodes) + sum(inlined) <= SMALL and not any(isinstance(n, _LOOPS) for n in nodes)
        if (
            small
            and name not in recursive
            and (inlined or any(isinstance(node, _ON_DATA) for node in nodes))
        ):
            sizes[name] = len(nodes) + sum(inlined)
    return set(sizes)


def as_many_as_fit(program: core.Program) -> set[Binder]:
    """Each call then has templates of its own, for the function's loops and closures too."""
    uses = Counter(_named(everything(program)))
    sizes: dict[Binder, int] = {}
    growth = 0
    for name, nodes in _candidates(program):
        whole = len(nodes) + sum(sizes.get(callee, 0) for callee in _named(nodes))
        if whole <= LARGE and growth + whole * (uses[name] - 1) <= MAX_GROWTH:
            sizes[name], growth = whole, growth + whole * max(uses[name] - 1, 0)
    return set(sizes)


def is_trivial(program: core.Program, name: Binder) -> bool:
    """Whether it is a function that calls and builds nothing, so no check depends on its calls."""
    function = program.functions.get(name)
    return function is not None and not any(
        isinstance(node, core.Apply) or node in program.upheld
        for node in nodes_within([function.body])
    )


def _candidates(program: core.Program) -> Iterator[tuple[Binder, list[core.Expr]]]:
    """A function comes after those that it calls, unless they call it too."""
    for name, function in program.functions.items():
        nodes = nodes_within([function.body])
        # Copies of a local exception would be taken for one, where each call declares its own.
        if not name.declared and program.generative.isdisjoint(nodes):
            yield name, nodes


def _recursive(program: core.Program) -> set[Binder]:
    statements = [each for definition in program.definitions for each in definition.statements]
    blocks = [node for node in everything(program) if isinstance(node, core.Block)]
    statements += [each for block in blocks for each in block.statements]
    groups = [each.functions for each in statements if isinstance(each, core.LetRec)]
    return {name for group in groups for name, _ in group}


def _named(nodes: list[core.Expr]) -> list[Binder]:
    return [n.target for n in nodes if isinstance(n, core.Use) and isinstance(n.target, Binder)]
