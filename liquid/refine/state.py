"""What generation knows at one point of one path through the program."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from liquid.base.record import Record, replaced
from liquid.core import tree as core
from liquid.core.analysis.effects import Effect, Place, may_write
from liquid.logic.horn import Check, Context, Region, Role, Subject
from liquid.logic.origins import Origin
from liquid.logic.terms import FALSE, TRUE, Term
from liquid.refine.rules.comparison import is_ordered
from liquid.refine.templates import MAX_SUBJECTS, Site
from liquid.refine.types import Cell, Data, Refined, Tuple, Value, subjects
from liquid.typed import types as ml
from liquid.typed.tree import Binder, Names
from liquid.typed.types import Type, TypeVar

MAX_CELLS = 8  # whose contents a κ can mention


class Unreachable(Exception):
    """No run gets past the expression at hand."""


class Scope(Record):
    name: Names
    value: Value
    parent: Scope | None


class Element(NamedTuple):
    array: Data
    position: Term


class Contents(NamedTuple):
    """All the elements of an array, a string or a list. What is known of them is a view."""

    sequence: Data


Location = Cell | Element | Contents


class Known(Record):
    """What a location holds, until something writes the `place`. A list's elements have none."""

    value: Value
    place: Place | None
    name: str = ""
    is_outline: bool = False  # only its terms are known; the location's type has the rest


class Writes(Record):
    """The checks of the writes that may have been the last to an object. A loop or a call adds to
    them later, so they are read only at the end."""

    sources: list[Check | Writes]


class Unpacked(Record):
    """An object whose invariant need not hold."""

    record: Tuple
    writes: Writes


class Catcher(Record):
    """A `try` around the code at hand, and the payloads that have been raised at it."""

    site: Site
    payloads: dict[ml.Constructor, Refined]
    seen: set[core.Raise]


class Setting(Record):
    region: Region
    ordered: frozenset[TypeVar] = frozenset()  # the type variables of totally ordered types
    types: dict[TypeVar, Type] = {}  # in a function that is checked for one call: its instance
    catchers: tuple[Catcher, ...] = ()
    raises: list[tuple[State, Term]] | None = None  # in a `try`: the ways to its handler, with tags
    kept: Collection[Cell] = ()  # in a `try`: the objects that its handler gets unpacked


class State(Record):
    context: Context
    setting: Setting
    scope: Scope | None = None
    refs: dict[Binder, Value] = {}  # what the local ones hold
    heap: dict[Location, Known] = {}
    unpacked: dict[Cell, Unpacked] = {}  # by their first cells
    stale: dict[Location, Origin] = {}  # what has made the heap forget each location
    opened: dict[Hashable, Value] = {}  # immutable payloads, so that each look at one sees the same

    def but(self, **changes: Any) -> State:
        return replaced(self, **changes)

    def at(self, context: Context) -> State:
        if context.fact is FALSE and context is not self.context:
            raise Unreachable
        return self.within(context)

    def within(self, context: Context) -> State:
        """As `at`, for facts that must not end the path if they are false."""
        if context is self.context:
            return self
        context = Context(context, (), TRUE) if context.fact is FALSE else context
        memory = self.refs, self.heap, self.unpacked, self.stale, self.opened
        return State(context, self.setting, self.scope, *memory)

    def assume(self, fact: Term) -> State:
        return self.at(self.context.assume(fact))

    def seeing(self, name: Names, value: Value) -> State:
        """From here on, κs can mention the value."""
        return self.but(scope=Scope(name, value, self.scope))

    def knowing(self, location: Location, known: Known) -> State:
        return self.but(heap={**self.heap, location: known})

    def forget(self, locations: Collection[Location]) -> State:
        if not locations:
            return self
        heap = {at: known for at, known in self.heap.items() if at not in locations}
        return self.but(heap=heap, stale=self.stale | dict.fromkeys(locations, self.origin))

    def written_by(self, effects: Collection[Effect]) -> set[Location]:
        """The known locations that the effects may change."""
        known = self.heap.items() if effects else ()
        return {at for at, each in known if each.place and may_write(effects, each.place)}

    def later(self, meanwhile: Collection[Effect]) -> State:
        """The state in which a function made here starts, given what may happen till then."""
        setting = replaced(self.setting, raises=None, kept=())
        return self.forget(self.written_by(meanwhile)).but(setting=setting, refs={}, unpacked={})

    @property
    def origin(self) -> Origin:
        return self.context.cursor.origin

    def instance(self, type: Type) -> Type:
        return ml.substitute(type, self.setting.types) if self.setting.types else type

    def is_ordered(self, type: Type) -> bool:
        return is_ordered(self.instance(type), self.setting.ordered)

    def visible(self) -> Iterator[tuple[Names, Value]]:
        """The values of the variables in scope, the nearest first."""
        scope = self.scope
        while scope:
            yield scope.name, scope.value
            scope = scope.parent

    def site(self, role: Role, nearby: Sequence[Value] = ()) -> Site:
        """`nearby` are values with no name that a template made here should be able to mention."""

        @cache
        def ambient() -> list[Subject]:
            found = [subject for value in nearby for subject in subjects(value, "")]
            for ref, value in self.refs.items():
                found += subjects(value, f"!{ref.name}")
            for known in [k for at, k in self.heap.items() if isinstance(at, Cell)][-MAX_CELLS:]:
                found += subjects(known.value, known.name)
            for name, value in self.visible():
                if len(found) >= MAX_SUBJECTS:
                    break
                found += subjects(value, name)
            return found[:MAX_SUBJECTS]

        return Site(role, self.context, ambient, self.setting.region, self.setting.types)


Outcome = tuple[State, Value]
