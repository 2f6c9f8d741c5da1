"""What the search needs to know of a program's annotations as a whole."""

from __future__ import annotations

from liquid.base.record import Record
from liquid.core import tree as core
from liquid.syntax import formulas as syntax
from liquid.typed import tree as typed
from liquid.typed.walk import nodes

_ARITHMETIC = ("min", "max", "abs")


class Annotations(Record):
    structural: bool  # whether they ask more of data than random values are likely to meet
    refines_contents: bool  # whether some `val` says what data holds
    guarded: frozenset[str]  # the fields that an invariant mentions
    integers: list[int]


def annotations_of(program: core.Program) -> Annotations:
    defined = [binder for each in program.definitions for binder in each.uses if binder]
    names = {binder.name.rpartition(".")[2] for binder in defined}.difference(_ARITHMETIC)
    invariants = list(nodes(tuple([each.predicate for each in program.invariants.values()])))
    parts = [part for binder in defined if binder.declared for part in nodes(binder.declared.spec)]
    structural = bool(invariants or program.measures.declared) or any(
        isinstance(part, typed.SpecNodes)
        or (isinstance(part, syntax.Call) and part.function.rpartition(".")[2] in names)
        or (isinstance(part, syntax.Name) and part.name == "index")
        for part in parts
    )
    literals = [part.value for part in (*parts, *invariants) if isinstance(part, syntax.Literal)]
    return Annotations(
        structural,
        any(isinstance(part, typed.SpecCon | typed.SpecNodes) for part in parts),
        frozenset([part.field for part in invariants if isinstance(part, syntax.Projection)]),
        list(dict.fromkeys([each for each in literals if not isinstance(each, bool)])),
    )
