"""One chain of calls that leads to some code, found with as little generation as may be."""

from __future__ import annotations

from liquid.logic.agenda import Agenda
from liquid.logic.horn import Context, KApp, KVar

Chain = dict[Context, None]


class CallChains:
    """It ignores conditions."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._calls: dict[KVar, Chain | None] = {}

    def to(self, context: Context) -> Chain | None:
        """The context, and a call of each function around it, and so on out to the top level."""
        found = {context: None}
        for step in context.ancestry():
            if isinstance(step.fact, KApp) and step.fact.kvar.of_arguments:
                if (calls := self._call(step.fact.kvar)) is None:
                    return None
                found |= calls
        return found

    def _call(self, arguments: KVar) -> Chain | None:
        if arguments not in self._calls:
            self._calls[arguments] = None
            chains = (self.to(each.context) for each in self._agenda.clauses(arguments))
            self._calls[arguments] = next(filter(None, chains), None)
        return self._calls[arguments]

    def forget_misses(self) -> None:
        """A function that was cut off by one of its callers may have a chain through that one."""
        self._calls = {kvar: calls for kvar, calls in self._calls.items() if calls}
