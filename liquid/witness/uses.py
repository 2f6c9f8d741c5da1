"""Which module-level definitions mention which, and so may lead a run to a check."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.logic.horn import Check
from liquid.witness.interpreter import Interpreter
from liquid.witness.top_level import computes


class UseGraph:
    def __init__(self, interpreter: Interpreter) -> None:
        self._definitions = definitions = interpreter.definitions
        self._owners = {check: each for each in definitions for check in each.checks}
        homes = interpreter.top.homes
        self._used = {
            user: [homes[each] for used in user.uses.values() for each in used if each in homes]
            for user in definitions
        }
        self._users: dict[core.Definition, list[core.Definition]] = defaultdict(list)
        for user, used in self._used.items():
            for each in used:
                self._users[each].append(user)
        self._closures: dict[core.Definition, list[core.Definition]] = {}

    def used_by(self, root: core.Definition) -> list[core.Definition]:
        """The definition and all that it uses, the nearest first."""
        if root not in self._closures:
            self._closures[root] = reachable([root], self._used.__getitem__)
        return self._closures[root]

    def state(self, root: core.Definition) -> set[core.Definition]:
        """The definitions that it uses and whose values may be mutable."""
        return set(filter(computes, self.used_by(root)))

    def around(self, copies: Sequence[Check]) -> list[core.Definition]:
        """The definitions that have a copy of the check, and all their users, the nearest first."""
        roots = [self._owners[each] for each in copies if each in self._owners]
        return reachable(roots or self._preceding(copies[0]), self._users.__getitem__)

    def _preceding(self, check: Check) -> list[core.Definition]:
        """The check of a `val` or of an invariant is in no definition's list."""
        place = check.span
        spans = [(each, each.span) for each in self._definitions if each.span]
        before = [(d, s) for d, s in spans if s.source is place.source and s.start <= place.start]
        last = max([span.start for _, span in before], default=0)
        return [each for each, span in before if span.start == last]
