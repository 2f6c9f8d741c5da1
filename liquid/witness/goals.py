"""The checks that a directed search is after, and the entries from which a run may get to them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from liquid.base.graphs import reachable
from liquid.base.record import Record
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.witness.trials import Trial, Trials

MAX_ROUTES = 24  # to one goal


class Route(Record):
    """An entry to call, by its number and that of its interface."""

    interface: int
    entry: int | None  # None leaves the whole run to chance
    home: core.Definition | None


class Goal(Record, frozen=False):
    """The checks at one place: a functor's body has a copy for each application."""

    checks: list[Check]
    routes: list[Route]  # the nearest first
    credit: int  # the steps that it may yet spend
    near: list[tuple[Trial, Route]]  # runs that took a new branch, and called its function
    far: list[tuple[Trial, Route]]  # those that it tried, and that took a new branch elsewhere
    tries: int = 0
    timeouts: int = 0


class UseGraph:
    """Which definitions mention which."""

    def __init__(self, trials: Trials) -> None:
        self._definitions = trials.interpreter.definitions
        self._homes = trials.interpreter.top.homes
        self._routes: dict[core.Definition, list[Route]] = defaultdict(list)
        for number, (interface, argument) in enumerate(trials.powers.interfaces):
            application = argument.application if argument else None
            for index, callee in enumerate(interface.callees):
                if callee.application is application:
                    home = self._homes[callee.binder]
                    self._routes[home].append(Route(number, index, home))
            for held in [each for each in interface.held if each.application is application]:
                home = self._homes[held.binder]
                self._routes[home].append(Route(number, None, home))
            for effect in trials.interpreter.top.effects(application):
                self._routes[effect].append(Route(number, None, effect))

    def goals(self, checks: Iterable[Check]) -> list[Goal]:
        """Groups the checks by place, and leaves out those to which no run can get."""
        homes = {check: each for each in self._definitions for check in each.checks}
        copies: dict[Hashable, list[Check]] = defaultdict(list)
        for check in checks:
            copies[check.span.source, check.span.start, check.span.end, check.kind].append(check)
        found = []
        for group in copies.values():
            # That of a `val` or of an invariant is in no definition's list.
            roots = [homes[each] for each in group if each in homes] or self._around(group[0])
            nearest = reachable(roots, self._users.__getitem__)
            routes = [route for each in nearest for route in self._routes.get(each, ())]
            found += [Goal(group, routes[:MAX_ROUTES], 0, [], [])] if routes else []
        return found

    def used_by(self, root: core.Definition) -> list[core.Definition]:
        """The definition and all that it uses, the nearest first."""
        return reachable([root], self._used)

    def _around(self, check: Check) -> Sequence[core.Definition]:
        place = check.span
        spans = [(each, each.span) for each in self._definitions if each.span]
        before = [(d, s) for d, s in spans if s.source is place.source and s.start <= place.start]
        last = max([span.start for _, span in before], default=0)
        return [each for each, span in before if span.start == last]

    def _used(self, user: core.Definition) -> list[core.Definition]:
        homes = self._homes
        return [homes[each] for used in user.uses.values() for each in used if each in homes]

    @cached_property
    def _users(self) -> dict[core.Definition, list[core.Definition]]:
        found = defaultdict(list)
        for user in self._definitions:
            for each in self._used(user):
                found[each].append(user)
        return found
