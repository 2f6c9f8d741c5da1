"""Which functions to check anew at each call, rather than once for all their callers."""

from __future__ import annotations

from collections import Counter

from liquid.core import tree as core
from liquid.core.walk import everything, nodes_of, nodes_within, variables
from liquid.typed.tree import Binder

# In nodes of the core language, with the functions that it calls inlined in turn.
LARGE = 1_500
MAX_GROWTH = 20_000


def as_many_as_fit(program: core.Program) -> set[Binder]:
    """The functions to inline, so that each call has its own templates for their loops too."""
    uses = Counter(variables(everything(program)))
    sizes: dict[Binder, int] = {}
    growth, irregular = 0, _polymorphically_recursive(program)
    for name, function in program.functions.items():  # callees first, but for recursion
        nodes = nodes_within([function.body])
        # Copies of a local exception would be taken for one, where each call declares its own.
        if name.declared or name in irregular or not program.generative.isdisjoint(nodes):
            continue
        whole = len(nodes) + sum(sizes.get(callee, 0) for callee in variables(nodes))
        if whole <= LARGE and growth + whole * (uses[name] - 1) <= MAX_GROWTH:
            sizes[name], growth = whole, growth + whole * max(uses[name] - 1, 0)
    return set(sizes)


def _polymorphically_recursive(program: core.Program) -> set[Binder]:
    """A copy has the types of one call, so it would not fit the calls that these make."""
    blocks = [each for each in everything(program) if isinstance(each, core.Block)]
    statements = [statement for each in program.definitions for statement in each.statements]
    statements += [statement for each in blocks for statement in each.statements]
    found: set[Binder] = set()
    for statement in statements:
        if isinstance(statement, core.LetRec):
            group = dict(statement.functions)
            uses = [each for each in nodes_of(statement) if isinstance(each, core.Use)]
            found.update(group if any(u.instance and u.target in group for u in uses) else ())
    return found


def is_trivial(program: core.Program, name: Binder) -> bool:
    """Whether it is a function that calls and builds nothing, so no check depends on its calls."""
    function = program.functions.get(name)
    return function is not None and not any(
        isinstance(node, core.Apply) or node in program.upheld
        for node in nodes_within([function.body])
    )
