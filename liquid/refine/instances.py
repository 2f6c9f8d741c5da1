"""Instantiating a polymorphic value's type variables with refinement types."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from liquid.logic.terms import Term, Var, Variables
from liquid.refine.types import (
    Cell,
    Data,
    Function,
    Refined,
    Rewrite,
    Scalar,
    Tuple,
    Value,
    int_embedding,
    leaves,
)
from liquid.typed.types import INVARIANT, TypeVar


class Instantiation(Rewrite):
    """Where a type has a value of a variable type, it gets a copy of that variable's instance.

    What the type said of the value, it now says of the copy's principal term.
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
        generic = bare_generic(type)
        if generic in self._generics and generic and not type.facts:
            return self._instance(generic)
        if not self.affects(type):
            return type
        binders, facts = list(type.binders), list[Term]()
        for leaf in leaves(type.shape):
            if isinstance(leaf, Scalar) and leaf.generic in self._generics and leaf.generic:
                instance = self._instance(leaf.generic)
                fresh = {binder: self._supply.like(binder) for binder in instance.binders}
                copy = Rewrite(fresh)
                self._copies[leaf] = copy.value(instance.shape)
                binders += fresh.values()
                facts += copy.facts(instance)
                if isinstance(leaf.term, Var) and leaf.term in type.binders:
                    binders.remove(leaf.term)
                    self._renaming[leaf.term] = int_embedding(self._copies[leaf])
        return Refined(tuple(binders), (*facts, *self.facts(type)), self.value(type.shape))

    def value(self, value: Value) -> Value:
        return self._copies.get(value) or super().value(value)


def bare_generic(type: Refined) -> TypeVar | None:
    """The variable, if the type is that of any value of it."""
    return type.shape.generic if isinstance(type.shape, Scalar) and type.binders else None


def forced_instances(function: Value, args: Sequence[Value]) -> dict[TypeVar, Refined]:
    """A variable that an argument holds in a mutable place can only be what it is there."""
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
                if generic := bare_generic(general):
                    forced.setdefault(generic, specific)
    return forced
