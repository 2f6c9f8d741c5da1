"""The other calls that fail at a refuted check.

A helper's check often fails on a plain bad argument of one entry. That must not hide a slip in
another entry that uses the same helper, or in another way to build the argument.
"""

from __future__ import annotations

from collections import defaultdict

from liquid.base.record import Record
from liquid.logic.horn import Check
from liquid.typed.tree import Binder
from liquid.witness.interface import Callee
from liquid.witness.trials import Trial

MAX_WAYS = 5  # to fail one check, besides its witness
MAX_ENTRIES = 4  # that one of them calls


class Way(Record):
    trial: Trial
    failing: Binder  # the innermost entry that was running
    entries: frozenset[Callee]  # all that were called
    calls: int

    @staticmethod
    def of(trial: Trial) -> Way | None:
        caller = trial.caller
        if not (caller and caller.running):
            return None
        return Way(trial, caller.running[-1].binder, frozenset(caller.entries), len(caller.calls))


class Ways:
    def __init__(self) -> None:
        self._firsts: dict[Check, Way] = {}
        self._others: dict[Check, dict[Binder, Way]] = defaultdict(dict)  # by the entry that fails

    def begin(self, check: Check, witness: Trial) -> None:
        """A caller that applies a functor is too long to be worth a second one."""
        if (way := Way.of(witness)) and witness.caller and not witness.caller.applied:
            self._firsts[check] = way

    def lacks(self, check: Check, entry: Callee) -> bool:
        first, others = self._firsts.get(check), self._others[check]
        if not first or entry.application or len(others) >= MAX_WAYS:
            return False
        return entry.binder not in others and (
            entry.binder is not first.failing or bool(entry.takes)
        )

    def offer(self, check: Check, trial: Trial) -> None:
        """Keeps the shortest run for each entry."""
        if (way := Way.of(trial)) and self.differs(check, way):
            known = self._others[check].setdefault(way.failing, way)
            if trial.outcome.steps < known.trial.outcome.steps:
                self._others[check][way.failing] = way

    def differs(self, check: Check, way: Way) -> bool:
        first, caller = self._firsts.get(check), way.trial.caller
        if not first or not caller or caller.applied or len(way.entries) > MAX_ENTRIES:
            return False
        if way.failing is not first.failing:
            return True
        if way.calls > first.calls or first.entries <= way.entries:
            return False
        builders = way.entries - first.entries  # one that adopts the caller's data may misjudge it
        return any(each.takes_a_sequence for each in builders)

    def found(self, check: Check) -> list[Way]:
        return list(self._others[check].values())[:MAX_WAYS]
