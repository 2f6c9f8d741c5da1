"""A conjunct of a solution, written as a qualifier that would have suggested it."""

from __future__ import annotations

from string import ascii_uppercase

from liquid.logic.horn import KVar
from liquid.logic.notation import show
from liquid.logic.terms import Term, Var, in_order, subterms
from liquid.refine.types import describe

# With more variables than this, placeholders would have too many instances, so names are used.
MAX_PLACEHOLDERS = 2


def as_qualifier(conjunct: Term, kvar: KVar) -> str | None:
    """None if it mentions something that no qualifier can."""
    everything = [*kvar.values, *kvar.others, *kvar.ambient()]
    homes = {
        term: (index, measure)
        for index, subject in reversed(list(enumerate(everything)))
        for measure, term in subject.measures.items()
    }
    if not conjunct.variables or not conjunct.variables <= homes.keys():
        return None
    uses = [homes[each][0] for each in subterms(conjunct) if isinstance(each, Var)]
    value, *others = sorted(set(uses))
    names = {value: "v"}
    for index, letter in zip(others, ascii_uppercase, strict=False):
        name = everything[index].name
        if len(others) > MAX_PLACEHOLDERS and name.isidentifier() and name != "v":
            names[index] = name
        else:
            names[index] = "_" if uses.count(index) == 1 else f"~{letter}"
    if len(names) <= len(others):
        return None
    spelling = {x: describe(homes[x][1], names[homes[x][0]]) for x in in_order(conjunct.variables)}
    return show(conjunct, spelling.__getitem__)
