"""Generating a module-level function only when a goal depends on a κ that it can write.

A function gets its template when it is first used. Its body then writes what the template gives,
and its users write what the template takes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol

from liquid.base.graphs import reachable
from liquid.core import tree as core
from liquid.core.analysis.returning import Returning
from liquid.logic.agenda import Agenda, Task
from liquid.logic.horn import Check, KVar
from liquid.refine.types import Refined, Value, polarities
from liquid.typed.tree import Binder
from liquid.typed.types import TypeDecl

_Work = Callable[[], object]


class Conditions(Protocol):
    """The κs of a function's pre- and postcondition on the heap."""

    required: list[KVar]
    ensured: list[KVar]


class Demand:
    def __init__(self, program: core.Program, agenda: Agenda) -> None:
        self.agenda = agenda
        self.shared: set[KVar] = set()  # those that the users of a value write
        self._returning = Returning(program)
        self.uses = {b: used for d in program.definitions for b, used in d.uses.items() if b}
        self._mentioners: dict[Binder, list[Binder]] = defaultdict(list)
        for binder, used in self.uses.items():
            for each in used:
                self._mentioners[each].append(binder)
        self._homes = {check: d for d in program.definitions for check in d.checks}
        self._functions: dict[Binder, Task] = {}  # each generates every version of a body
        self._bodies: dict[Binder, list[Task]] = defaultdict(list)  # of the versions so far
        self._exposures: dict[Binder | TypeDecl, list[Task]] = defaultdict(list)
        # The values with a precondition. Its goals are where they are used, but its check is not.
        self._demanding: set[Binder] = set()
        self._obliged: list[
            Task
        ] = []  # they may have goals of a `val`, whose checks are not listed
        self._has_vals = bool(program.vals)
        self._until_all_are_known: list[_Work] | None = []

    def defers(self, group: Iterable[Binder]) -> bool:
        return all(each in self.uses for each in group)

    def functions(self, group: Collection[Binder], version: _Work | None) -> None:
        """Defers a group. `version` makes its templates, unless its users choose among several."""
        for binder in group:
            work = partial(self._generate, binder, group, version)
            self._functions[binder] = Task(self.agenda.system, work)
            self._obliged += [self._functions[binder]] if binder.declared else []

    def _generate(self, binder: Binder, group: Collection[Binder], version: _Work | None) -> None:
        for work in [version] if version else self._users(*group, but=group):
            work()
        for task in self._bodies[binder]:
            task()

    def bodies(
        self,
        bodies: Mapping[Binder, _Work],
        values: Mapping[Binder, Value],
        contracts: Mapping[Binder, Conditions],
    ) -> list[Task]:
        """Defers one version of a group. A function that never returns ends its callers' paths,
        so its task is returned, to be done now."""
        for binder, body in bodies.items():
            self._bodies[binder].append(task := Task(self.agenda.system, body))
            contract = contracts.get(binder)
            ensured = contract.ensured if contract else ()
            self.agenda.defer([*polarities(values[binder]).gives, *ensured], task)
            self.holds(binder, values[binder], contract.required if contract else ())
        return [self._bodies[each][-1] for each in bodies if not self._returning.may_return(each)]

    def exposure(self, entry: Binder, types: Iterable[TypeDecl], work: _Work) -> None:
        """Defers the client's use of an entry, whose type mentions the `types`."""
        task = Task(self.agenda.system, work)
        self._exposures[entry].append(task)
        for each in types:
            self._exposures[each].append(task)

    def holds(self, binder: Binder, value: Value, required: Sequence[KVar] = ()) -> None:
        """Code that names the variable can write all that its value takes, and `required`."""

        def defer() -> None:
            own, users = polarities(value), self._users(binder)
            self.agenda.defer([*own.takes, *required], *users)
            self.shared.update(own.takes, required)
            self._demanding.update([binder] if own.demands else ())
            self._obliged += users if own.demands and self._has_vals else ()

        self._once_all_are_known(defer)

    def holds_objects(self, binder: Binder, value: Value) -> None:
        """A function may hand an object back unpacked, so its callers write the invariant too."""
        reaching = reachable([binder], self._mentioners.__getitem__)
        self.agenda.defer(polarities(value).takes, *self._users(*reaching))

    def abstracts(self, decl: TypeDecl, template: Refined) -> None:
        written = template.polarities.gives | template.polarities.takes
        self.shared |= written
        self._once_all_are_known(lambda: self.agenda.defer(written, *self._exposures[decl]))

    def written_by(self, kvar: KVar, definitions: Sequence[core.Definition]) -> None:
        self.shared.add(kvar)
        self._once_all_are_known(lambda: self.agenda.defer([kvar], *self._tasks(definitions)))

    def top_level_is_done(self) -> None:
        waiting, self._until_all_are_known = self._until_all_are_known, None
        for work in waiting or ():
            work()
        for task in self._obliged:
            task()

    def goals_of(self, checks: Iterable[Check]) -> None:
        """Generates all the code that has a goal of one of the checks."""
        homes = dict.fromkeys([self._homes[check] for check in checks if check in self._homes])
        named = [binder for each in homes for binder in each.binders]
        holders = reachable(named, self._mentioners.__getitem__) if self._demanding else ()
        for task in (
            *self._tasks(homes),
            *self._users(*filter(self._demanding.__contains__, holders)),
        ):
            task()

    def code_of(self, definitions: Iterable[core.Definition]) -> None:
        for task in self._tasks(definitions):
            task()

    def _tasks(self, definitions: Iterable[core.Definition]) -> list[Task]:
        """The others have been generated with the top level."""
        return [self._functions[b] for d in definitions for b in d.binders if b in self._functions]

    def everything(self) -> None:
        for task in *self._users(*self.uses), *self._functions.values():
            task()

    def _once_all_are_known(self, work: _Work) -> None:
        if self._until_all_are_known is None:
            work()
        else:
            self._until_all_are_known.append(work)

    def _users(self, *binders: Binder, but: Collection[Binder] = ()) -> list[Task]:
        """The client comes first: it passes anything, which often makes the rest unnecessary."""
        named = {u: None for each in binders for u in self._mentioners[each] if u not in but}
        exposures = [task for each in binders for task in self._exposures.get(each, ())]
        return [*exposures, *[self._functions[each] for each in named if each in self._functions]]
