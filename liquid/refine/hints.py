"""Qualifiers that are read off the program's `val`s and invariants."""

from __future__ import annotations

from collections.abc import Sequence

from liquid.logic.qualifiers import ORDERED, Generaliser, Hole, Qualifier
from liquid.logic.terms import Term, Var, Variables, substitute
from liquid.refine.shapes import field_names
from liquid.refine.types import Data, Refined, facts_within, leaves_within, subjects
from liquid.typed.types import Constructor

MAX_FREE = 2  # a fact of a node that relates more fields is tried only of those very fields


def declared_qualifiers(
    types: Sequence[Refined], invariants: Sequence[Term], variables: Variables
) -> list[Qualifier]:
    """Each declared fact with holes for its variables. A node's fact also keeps its fields."""
    generaliser = Generaliser(variables)
    placed: dict[object, Qualifier] = {}
    of_nodes: set[Term] = set()
    pool: dict[tuple[str, str], Var] = {}
    datas = [leaf for type in types for leaf in leaves_within(type) if isinstance(leaf, Data)]
    for head, slot in [node for data in datas for node in data.slots.items()]:
        if not isinstance(head, Constructor):
            continue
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
                places = [(*homes[old], new) for old, new in renaming.items()]
                holes = [Hole(((measure, new),), False, field) for field, measure, new in places]
                formula = substitute(fact, renaming)
                placed.setdefault(formula, Qualifier(formula, tuple(holes), of_node=True))
    facts = [fact for type in types for fact in facts_within(type) if fact not in of_nodes]
    general = [each for fact in (*facts, *invariants) for each in generaliser.qualifiers(fact)]
    return [*placed.values(), *dict.fromkeys(general)]
