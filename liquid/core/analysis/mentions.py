"""Which measures and invariants bear on which definitions, besides what those use as values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.core import tree as core
from liquid.core.walk import nodes_of
from liquid.syntax.formulas import Call
from liquid.typed import types as ml
from liquid.typed.tree import Invariant, Measure, erase
from liquid.typed.types import all_within
from liquid.typed.walk import nodes


class Mentions(Record):
    measures: Collection[Measure]  # declared ones
    invariants: Collection[Invariant]
    functions: Collection[core.Definition]  # that may be measures


NONE = Mentions((), (), ())


def mentions(program: core.Program, everywhere: Collection[str]) -> dict[core.Definition, Mentions]:
    """`everywhere` are names that the qualifiers have. A measure of one of the program's types
    bears on all that has that type, and a measure of lists only where it is named."""
    declared = program.measures.declared
    if not (declared or program.invariants or program.vals or everywhere):
        return dict.fromkeys(program.definitions, NONE)
    named: dict[str, list[tuple[ml.TypeDecl, Measure | core.Definition]]] = defaultdict(list)
    for measure in declared:
        named[measure.name].append((measure.decl, measure))
    for each in program.definitions:
        for binder in filter(None, each.uses):
            arrow = ml.representation(binder.type)
            param = ml.representation(arrow.param) if isinstance(arrow, ml.Arrow) else None
            if isinstance(param, ml.Con) and param.decl.constructors:
                named[_last(binder.name)].append((param.decl, each))

    def of(said: object, types: Iterable[ml.Type], names: Collection[str]) -> Mentions:
        decls = {each.decl for each in all_within(types, reveal=True) if isinstance(each, ml.Con)}
        invariants = [each for decl, each in program.invariants.items() if decl in decls]

        def meant(formulas: object, more: Collection[str] = ()) -> list[Measure | core.Definition]:
            calls = [*more, *[each.function for each in nodes(formulas) if isinstance(each, Call)]]
            return [each for name in calls for decl, each in named[_last(name)] if decl in decls]

        own = [m for m in declared if m.decl in decls and m.decl not in (ml.LIST, ml.OPTION)]
        roots = [*meant((said, *invariants), sorted(names)), *own]
        found = reachable(roots, lambda each: meant(each) if isinstance(each, Measure) else ())
        measures = [each for each in found if isinstance(each, Measure)]
        return Mentions(measures, invariants, [f for f in found if isinstance(f, core.Definition)])

    found = {}
    for each in program.definitions:
        specs = tuple([val.spec for val in each.contents.vals])
        typed = nodes_of(each) if declared or program.invariants or everywhere else ()
        found[each] = of(specs, [*map(erase, specs), *[node.type for node in typed]], everywhere)
    # Even one that bears on nothing has to be looked at, for its mistakes.
    seen = {one for each in found.values() for one in (*each.measures, *each.invariants)}
    every: list[Measure | Invariant] = [*declared, *program.invariants.values()]
    if idle := [each for each in every if each not in seen]:
        first = program.definitions[0]
        names = [each.name for each in idle if isinstance(each, Measure)]
        more, old = (
            of((), [ml.Con(each.decl, each.decl.params) for each in idle], names),
            found[first],
        )
        found[first] = Mentions(
            [*old.measures, *more.measures],
            [*old.invariants, *more.invariants],
            [*old.functions, *more.functions],
        )
    return found


def _last(name: str) -> str:
    return name.rpartition(".")[2]
