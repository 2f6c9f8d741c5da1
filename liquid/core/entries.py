"""Which values the outside world gets at, when the user does not say."""

from __future__ import annotations

from liquid.core.tree import Program
from liquid.graphs import components
from liquid.ml.typed import Binder


def used_values(program: Program) -> set[Binder]:
    """All but the values in the components of the use graph that nothing else uses."""
    uses = {user: used for each in program.definitions for user, used in each.uses.items() if user}
    used = {value for each in program.definitions for value in each.uses.get(None, ())}
    for component in reversed(components(uses, uses.__getitem__)):  # users come first
        members = set(component)
        if not used.isdisjoint(members):
            used |= members
        used.update(value for user in component for value in uses[user] if value not in members)
    return used
