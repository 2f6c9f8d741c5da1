"""Which measures and invariants the slice of each definition needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.datatypes import decl_of, param_types
from liquid.core.walk import nodes_of
from liquid.syntax.formulas import Call
from liquid.typed import types as ml
from liquid.typed.tree import Invariant, Measure, erase
from liquid.typed.types import all_within
from liquid.typed.walk import nodes

# A declared measure, an invariant, or the definition of a function that may be a measure.
Mention = Measure | Invariant | core.Definition


def mentions(
    program: core.Program, everywhere: Collection[str]
) -> dict[core.Definition, list[Mention]]:
    """A measure of one of the program's types is needed wherever that type occurs, and a measure
    of lists only where it is named. `everywhere` are the names in the qualifiers."""
    declared = program.measures.declared
    if not (declared or program.invariants or program.vals or everywhere):
        return {each: [] for each in program.definitions}
    named: dict[str, list[tuple[ml.TypeDecl, Mention]]] = defaultdict(list)
    for measure in declared:
        named[measure.name].append((measure.decl, measure))
    for each in program.definitions:
        for binder in each.binders:
            params = param_types(binder.type)
            if params and (decl := decl_of(params[0])) and decl.constructors:
                named[_last(binder.name)].append((decl, each))

    def of(said: object, types: Iterable[ml.Type], names: Collection[str]) -> list[Mention]:
        decls = {each.decl for each in all_within(types, reveal=True) if isinstance(each, ml.Con)}
        invariants = [each for decl, each in program.invariants.items() if decl in decls]

        def meant(formulas: object, more: Collection[str] = ()) -> list[Mention]:
            calls = [*more, *[each.function for each in nodes(formulas) if isinstance(each, Call)]]
            return [each for name in calls for decl, each in named[_last(name)] if decl in decls]

        own = [m for m in declared if m.decl in decls and m.decl not in (ml.LIST, ml.OPTION)]
        roots = [*meant((said, *invariants), sorted(names)), *own]
        found = reachable(roots, lambda each: meant(each) if isinstance(each, Measure) else ())
        return [*found, *invariants]

    found = {}
    for each in program.definitions:
        specs = tuple([val.spec for val in each.vals])
        typed = nodes_of(*each.statements) if declared or program.invariants or everywhere else ()
        found[each] = of(specs, [*map(erase, specs), *[node.type for node in typed]], everywhere)
    # One that no definition needs goes to the first, so that its mistakes are still reported.
    seen = {one for each in found.values() for one in each}
    every: list[Measure | Invariant] = [*declared, *program.invariants.values()]
    if idle := [each for each in every if each not in seen]:
        names = [each.name for each in idle if isinstance(each, Measure)]
        types = [ml.Con(each.decl, each.decl.params) for each in idle]
        found[program.definitions[0]] += of((), types, names)
    return found


def _last(name: str) -> str:
    return name.rpartition(".")[2]
