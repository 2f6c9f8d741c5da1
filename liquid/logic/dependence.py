"""Which variables a goal's claim depends on, through facts and through the clauses of κs."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from liquid.logic.horn import Context, Goal, KApp, System
from liquid.logic.terms import Var, in_order

MAX_PLACES = 2_000  # the search stops here, since the answer is only for a message

_Place = tuple[Var, Context]


def nearest_sources(goal: Goal, system: System, wanted: Callable[[Var], bool]) -> list[Var]:
    """Those of the wanted variables that are the fewest facts away from the claim.

    A claim of `false` has no variables, so the conditions on the way to it stand for it.
    """
    clauses = system.clauses_by_head()

    def neighbours(variable: Var, context: Context) -> Iterator[_Place]:
        for step in context.ancestry():
            fact = step.fact
            if step.binds or variable not in fact.variables:
                continue
            yield from ((other, context) for other in in_order(fact.variables))
            if isinstance(fact, KApp):
                for clause in clauses[fact.kvar]:
                    for given, taken in zip(clause.head.args, fact.args, strict=True):
                        own = given.variables if variable in taken.variables else ()
                        yield from ((other, clause.context) for other in in_order(own))

    def search(variables: list[Var]) -> list[Var]:
        level = [(variable, goal.context) for variable in variables]
        seen = set(level)
        while level and len(seen) < MAX_PLACES:
            if found := [variable for variable, _ in level if wanted(variable)]:
                return found
            near = {place: None for each in level for place in neighbours(*each)}
            level = [place for place in near if place not in seen]
            seen.update(level)
        return []

    conditions = {v: None for s in goal.context.ancestry() for v in in_order(s.fact.variables)}
    return search(in_order(goal.claim.variables) or [*conditions])
