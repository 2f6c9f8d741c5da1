"""Instantiating a polymorphic value's type variables with refinement types."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.logic.terms import Term, Var, Variables
from liquid.refine import types
from liquid.refine.types import Cell, Data, Function, Refined, Rewrite, Scalar, Tuple, Value
from liquid.typed.types import INVARIANT, TypeVar


class Instantiation(Rewrite):
    """Where a type has a value of a variable type, it gets a copy of that variable's instance.

    What the type said of the value, it now says of the copy's `int_embedding`.
    """

    def __init__(
        self, generics: Sequence[TypeVar], instance: Callable[[TypeVar], Refined], supply: Variables
    ) -> None:
        self._renaming: dict[Var, Term] = {}
        super().__init__(self._renaming)
        self._generics = frozenset(generics)
        self._instance = instance
        self._supply = supply
        self._copies: dict[Value, Value] = {}

    def affects(self, type: Refined) -> bool:
        return not self._generics.isdisjoint(type.mentions) or super().affects(type)

    def refined(self, type: Refined) -> Refined:
        generic = _bare_generic(type)
        if generic in self._generics and generic and not type.facts:
            return self._instance(generic)
        if not self.affects(type):
            return type
        binders, facts = list(type.binders), list[Term]()
        for leaf in types.leaves(type.shape):
            if isinstance(leaf, Scalar) and leaf.generic in self._generics and leaf.generic:
                copy = self._instance(leaf.generic).renamed(self._supply)
                self._copies[leaf] = copy.shape
                binders += copy.binders
                facts += copy.facts
                if isinstance(leaf.term, Var) and leaf.term in type.binders:
                    binders.remove(leaf.term)
                    self._renaming[leaf.term] = types.int_embedding(copy.shape)
        return Refined(tuple(binders), (*facts, *self.facts(type)), self.value(type.shape))

    def value(self, value: Value) -> Value:
        return self._copies.get(value) or super().value(value)


def _bare_generic(type: Refined) -> TypeVar | None:
    """`'a`, if the type is `{v : 'a | ...}`."""
    return type.shape.generic if isinstance(type.shape, Scalar) and type.binders else None


def forced_instances(function: Value, args: Sequence[Value]) -> dict[TypeVar, Refined]:
    """The instances that invariance settles: in `f (a : t array)`, `'a array` needs `'a = t`."""
    forced: dict[TypeVar, Refined] = {}
    if isinstance(function, Function) and isinstance(function.domain.shape, Tuple):
        pairs = list(zip(function.domain.shape.items, args, strict=False))
        for formal, actual in pairs:
            held: list[tuple[Refined, Refined]] = []
            match formal, actual:
                case Data(_, _, slots, None), Data():
                    invariant = [key for key in slots if formal.variance(key) == INVARIANT]
                    held = [(slots[key], actual.slots[key]) for key in invariant]
                case Cell(), Cell():
                    held = [(formal.content, actual.content)]
                case Tuple(), Tuple():
                    pairs += zip(formal.items, actual.items, strict=True)
            for general, specific in held:
                if generic := _bare_generic(general):
                    forced.setdefault(generic, specific)
    return forced
