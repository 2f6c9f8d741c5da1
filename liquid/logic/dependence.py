"""What a goal depends on, through facts and through the clauses of κs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from liquid.base.graphs import reachable
from liquid.logic.horn import Check, Context, Goal, KApp, KVar, System
from liquid.logic.origins import Rule
from liquid.logic.terms import Var, in_order
from liquid.report import Kind

MAX_PLACES = 2_000  # the search stops here, since the answer is only for a message

_Place = tuple[Var, Context]


def relying_on(system: System, passed: Collection[Check]) -> set[Check]:
    """The checks whose premises may rest on a run having passed one of those."""
    if any(each.kind is Kind.SPEC for each in passed):  # a `val` leaves no mark on its facts
        return {goal.check for goal in system.goals}
    spans = {each.span for each in passed}
    readers: dict[Context | KVar, list[Context | KVar]] = defaultdict(list)
    for clause in system.clauses:
        readers[clause.context].append(clause.head.kvar)
    steps = system.steps()
    for step in steps:
        for source in step.parent, isinstance(step.fact, KApp) and step.fact.kvar:
            if source:
                readers[source].append(step)
    marked = [s for s in steps if s.origin.rule is Rule.PASSED and s.origin.span in spans]
    reached = set(reachable(list[Context | KVar](marked), readers.__getitem__))
    return {goal.check for goal in system.goals if goal.context in reached}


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
