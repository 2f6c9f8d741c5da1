"""What generation knows at one point of one path through the program."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from functools import cache

from liquid.base.record import Record
from liquid.core.analysis.effects import Effect, may_write
from liquid.core.tree import Raise
from liquid.logic.horn import Context, Region, Role, Subject
from liquid.logic.terms import FALSE, Term
from liquid.refine.templates import MAX_SUBJECTS, Site
from liquid.refine.types import Cell, Refined, Value, subjects
from liquid.typed.tree import Binder, Names
from liquid.typed.types import Constructor, Type, TypeVar

MAX_CELLS = 8


class Unreachable(Exception):
    """No run gets past the expression at hand."""


class Scope(Record):
    name: Names
    value: Value
    parent: Scope | None


class Known(Record):
    """The last value seen in a mutable place. It is forgotten at any `effect` of that kind."""

    value: Value
    type: Type
    effect: Effect
    name: str


class Catcher(Record):
    """A `try` around the code at hand, and the payloads that have been raised at it."""

    site: Site
    payloads: dict[Constructor, Refined]
    seen: set[Raise]


class Setting(Record):
    region: Region
    ordered: frozenset[TypeVar]  # the type variables that stand for totally ordered types here
    raises: list[tuple[State, Term]] | None  # in a `try`: the ways to its handler, with their tags
    catchers: tuple[Catcher, ...] = ()


class State(Record):
    context: Context
    scope: Scope | None
    refs: dict[Binder, Known]  # the local ones
    heap: dict[Hashable, Known]  # by cell, or by array and index
    opened: dict[Hashable, Value]  # immutable payloads, so that each look at one sees the same
    setting: Setting

    def at(self, context: Context) -> State:
        if context is self.context:
            return self
        if context.fact is FALSE:
            raise Unreachable
        return State(context, self.scope, self.refs, self.heap, self.opened, self.setting)

    def assume(self, fact: Term) -> State:
        return self.at(self.context.assume(fact))

    def but(
        self,
        refs: dict[Binder, Known] | None = None,
        heap: dict[Hashable, Known] | None = None,
        opened: dict[Hashable, Value] | None = None,
        setting: Setting | None = None,
    ) -> State:
        return State(
            self.context,
            self.scope,
            self.refs if refs is None else refs,
            self.heap if heap is None else heap,
            self.opened if opened is None else opened,
            setting or self.setting,
        )

    def seeing(self, name: Names, value: Value) -> State:
        """From here on, unknowns can mention the value."""
        scope = Scope(name, value, self.scope)
        return State(self.context, scope, self.refs, self.heap, self.opened, self.setting)

    def havoc(self, effects: Collection[Effect]) -> State:
        if not self.heap or not effects:
            return self
        return self.but(
            heap={k: v for k, v in self.heap.items() if not may_write(effects, v.effect)}
        )

    def later(self, meanwhile: Collection[Effect]) -> State:
        """The state in which a function made here starts, given what may happen till then."""
        setting = Setting(self.setting.region, self.setting.ordered, None, self.setting.catchers)
        heap = self.havoc(meanwhile).heap
        return State(self.context, self.scope, {}, heap, self.opened, setting)

    def site(self, role: Role, nearby: Sequence[Value] = ()) -> Site:
        """`nearby` are values with no name that a template made here should be able to mention."""

        @cache
        def ambient() -> list[Subject]:
            found = [subject for value in nearby for subject in subjects(value, "")]
            cells = [known for key, known in self.heap.items() if isinstance(key, Cell)]
            for known in (*self.refs.values(), *cells[-MAX_CELLS:]):
                found += subjects(known.value, known.name)
            scope = self.scope
            while scope and len(found) < MAX_SUBJECTS:
                found += subjects(scope.value, scope.name)
                scope = scope.parent
            return found[:MAX_SUBJECTS]

        return Site(role, self.context, ambient, self.setting.region)


Outcome = tuple[State, Value]
