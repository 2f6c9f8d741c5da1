"""What a caller can call, indexed by the types that each entry gives and takes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from liquid.base.record import Record
from liquid.typed.tree import Application, Binder
from liquid.typed.types import UNIT, Arrow, Con, Type, TypeDecl, expand
from liquid.witness.choices import Dice, Table
from liquid.witness.handles import arrows_of, is_abstract, same_type, yielded
from liquid.witness.values import Code

_SEQUENCES = ("string", "bytes", "array", "list", "Bigarray.Array1.t")
_DRAWS = 6  # in search of a promising callee


class Callee(Record, frozen=False):
    """An entry. It counts its calls, so that samplers can favour those that get somewhere."""

    text: str
    binder: Binder
    type: Type
    fetch: Code  # from the frame of the top level
    application: Application | None  # of the functor whose result has it
    calls: int = 0
    useful: int = 0  # the calls that returned, and made or changed a value

    @cached_property
    def arrows(self) -> list[Arrow]:
        return arrows_of(self.type)

    @cached_property
    def gives(self) -> dict[TypeDecl, None]:
        return yielded([self.type])

    @cached_property
    def takes(self) -> dict[TypeDecl, None]:
        return yielded([arrow.param for arrow in self.arrows])

    @cached_property
    def takes_a_sequence(self) -> bool:
        heads = [expand(arrow.param) for arrow in self.arrows]
        return any(isinstance(each, Con) and each.decl.name in _SEQUENCES for each in heads)

    @cached_property
    def is_a_procedure(self) -> bool:
        """Whether it returns unit, and not by way of a callback."""
        result = expand(self.arrows[-1].result) if self.arrows else None
        is_unit = isinstance(result, Con) and result.decl is UNIT
        return is_unit and not any(arrows_of(arrow.param) for arrow in self.arrows)

    @cached_property
    def is_held(self) -> bool:
        """Whether it is data, which a caller has from the start. An abstract value is fetched
        only when one is wanted, as a function is."""
        head = expand(self.type)
        if self.arrows or not isinstance(head, Con):
            return not self.arrows
        return not is_abstract(head.decl) or head.decl.opaque


class Recipe(Record):
    """The choices with which a caller has built a value of an abstract type."""

    cost: int
    choices: Table


class Interface:
    """The entries in scope for one caller, which depends on the functors that it applies."""

    def __init__(self, entries: Sequence[Callee]) -> None:
        self.entries = entries
        self.recipes: dict[TypeDecl, Recipe] = {}
        self._firsts = {each.binder: each for each in reversed(entries)}
        self._makers: dict[TypeDecl, list[int]] = {}

    @cached_property
    def callees(self) -> list[Callee]:
        """Functions come first, so that the simplest run calls one."""
        return sorted([e for e in self.entries if not e.is_held], key=lambda e: not e.arrows)

    @cached_property
    def held(self) -> list[Callee]:
        return [each for each in self.entries if each.is_held]

    @cached_property
    def takers(self) -> dict[TypeDecl, list[int]]:
        """The numbers of the callees that take each type."""
        found = defaultdict(list)
        for number, callee in enumerate(self.callees):
            for decl in callee.takes:
                found[decl].append(number)
        return found

    def is_alias(self, entry: Callee) -> bool:
        """Whether an earlier entry is the same value, at the same type."""
        first = self._firsts[entry.binder]
        return first is not entry and same_type(first.type, entry.type, Con(UNIT))

    def makers(self, decl: TypeDecl) -> list[int]:
        """The numbers of the callees that may give such a value, those that need least first."""

        def needs(number: int) -> tuple[bool, int, bool]:
            callee = self.callees[number]
            result = expand(callee.arrows[-1].result if callee.arrows else callee.type)
            is_direct = isinstance(result, Con) and result.decl is decl
            return decl in callee.takes, sum(map(is_abstract, callee.takes)), not is_direct

        if decl not in self._makers:
            found = [number for number, each in enumerate(self.callees) if decl in each.gives]
            self._makers[decl] = sorted(found, key=needs)
        return self._makers[decl]

    @cached_property
    def procedures(self) -> list[int]:
        """The numbers of the callees that are there for their effect, the simplest first."""
        found = [number for number, each in enumerate(self.callees) if each.is_a_procedure]
        return sorted(found, key=lambda number: len(self.callees[number].arrows))

    def promising(self, numbers: Sequence[int], dice: Dice) -> int:
        """Draws a position in `numbers`, more often that of a callee that has been useful."""
        for _ in range(_DRAWS):
            position = dice.below(len(numbers))
            callee = self.callees[numbers[position]]
            if dice.below(callee.calls + 1) <= callee.useful:
                break
        return position
