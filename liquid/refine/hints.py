"""Qualifiers that are read off the program's `val`s and invariants."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from liquid.logic.qualifiers import ORDERED, Generaliser, Hole, Qualifier
from liquid.logic.terms import Term, Var, Variables, substitute
from liquid.refine.templates import field_names
from liquid.refine.types import Data, Refined, facts_within, leaves, subjects, types_within
from liquid.typed.types import Constructor

MAX_FREE = 2  # a fact of a node that relates more fields is tried only of those very fields


def declared_qualifiers(
    types: Sequence[Refined], invariants: Sequence[Term], variables: Variables
) -> list[Qualifier]:
    generaliser = Generaliser(variables)
    placed: dict[object, Qualifier] = {}
    of_nodes: set[Term] = set()
    pool: dict[tuple[str, str], Var] = {}
    for head, slot in (node for type in types for node in _nodes(type)):
        homes = {
            term: (subject.name, ORDERED if measure[0] == "'" else measure)
            for subject in subjects(slot.shape, field_names(head))
            for measure, term in subject.measures.items()
        }
        for fact in slot.facts:
            if fact.variables <= homes.keys():
                of_nodes.update([fact] if len(fact.variables) > MAX_FREE else ())
                renaming = {
                    each: pool.setdefault(homes[each], variables.like(each))
                    for each in sorted(fact.variables, key=homes.__getitem__)
                }
                holes = [
                    Hole(((homes[old][1], new),), False, homes[old][0])
                    for old, new in renaming.items()
                ]
                formula = substitute(fact, renaming)
                placed.setdefault(formula, Qualifier(formula, tuple(holes), of_node=True))
    facts = [fact for type in types for fact in facts_within(type) if fact not in of_nodes]
    general = [
        qualifier for fact in (*facts, *invariants) for qualifier in generaliser.qualifiers(fact)
    ]
    return [*placed.values(), *dict.fromkeys(general)]


def _nodes(type: Refined) -> Iterator[tuple[Constructor, Refined]]:
    for each in types_within(type):
        for leaf in leaves(each.shape):
            for head, slot in leaf.slots.items() if isinstance(leaf, Data) else ():
                if isinstance(head, Constructor):
                    yield head, slot
